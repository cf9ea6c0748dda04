"""Methods that read coordinates or clusters off the eigenvectors of a matrix of similarities."""
