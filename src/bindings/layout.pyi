from manifold_fast._types import FloatArray

def calibrate_perplexity(
    distances: FloatArray, perplexities: FloatArray, probabilities: FloatArray
) -> None: ...
