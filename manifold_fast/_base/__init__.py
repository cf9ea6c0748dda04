"""The estimator contract, written once. A method supplies only its mathematics.

An estimator annotates its constructor, against which its parameters are checked, and each
attribute that fitting sets, against which a saved model is checked.
"""
