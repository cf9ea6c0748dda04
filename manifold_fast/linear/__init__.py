"""PCA, and the methods that graph embedding defines by a graph and solves for a linear map."""
