from . import distributed as distributed
from . import metrics as metrics
from . import plot as plot
from ._config import show_config as show_config
from .discriminant._complete import CompleteLDA as CompleteLDA
from .discriminant._direct import DirectLDA as DirectLDA
from .discriminant._fisherfaces import Fisherfaces as Fisherfaces
from .discriminant._lda import LinearDiscriminantAnalysis as LinearDiscriminantAnalysis
from .discriminant._maximum_margin import MaximumMarginCriterion as MaximumMarginCriterion
from .discriminant._null_space import NullSpaceLDA as NullSpaceLDA
from .discriminant._orthogonal import OrthogonalLDA as OrthogonalLDA
from .discriminant._regularized import KernelDiscriminantAnalysis as KernelDiscriminantAnalysis
from .discriminant._regularized import RegularizedLDA as RegularizedLDA
from .discriminant._semi_supervised import SemiSupervisedLDA as SemiSupervisedLDA
from .discriminant._semi_supervised import SemiSupervisedMMC as SemiSupervisedMMC
from .distance._classical_mds import ClassicalMDS as ClassicalMDS
from .distance._isomap import Isomap as Isomap
from .distance._logmap import Logmap as Logmap
from .distance._maximum_variance_unfolding import (
    MaximumVarianceUnfolding as MaximumVarianceUnfolding,
)
from .distance._mds import MDS as MDS
from .distance._riemannian import RiemannianManifoldLearning as RiemannianManifoldLearning
from .distance._smacof import smacof as smacof
from .linear._graph_embedding import GraphEmbedding as GraphEmbedding
from .linear._lpp import LocalityPreservingProjection as LocalityPreservingProjection
from .linear._mfa import MarginalFisherAnalysis as MarginalFisherAnalysis
from .linear._npe import NeighborhoodPreservingEmbedding as NeighborhoodPreservingEmbedding
from .linear._pca import PCA as PCA
from .metrics._dimension import intrinsic_dimension as intrinsic_dimension
from .metrics._neighborhoods import trustworthiness as trustworthiness
from .neighbors._classifier import KNeighborsClassifier as KNeighborsClassifier
from .neighbors._graph import NeighborGraph as NeighborGraph
from .neighbors._nearest_neighbors import NearestNeighbors as NearestNeighbors
from .neighbors._regressor import KNeighborsRegressor as KNeighborsRegressor
from .neighbors._search import neighbor_graph as neighbor_graph
from .neighbors._transformer import KNeighborsTransformer as KNeighborsTransformer
from .persistence._archive import load as load
from .persistence._archive import save as save
from .spectral._kernel_pca import KernelPCA as KernelPCA
from .stochastic._largevis import LargeVis as LargeVis
from .stochastic._sne import SNE as SNE
from .stochastic._tsne import TSNE as TSNE
from .stochastic._umap import UMAP as UMAP
from .tensor._dater import DATER as DATER
from .tensor._tensor_mfa import TensorMFA as TensorMFA
from .tensor._two_dimensional_pca import TwoDimensionalPCA as TwoDimensionalPCA

__version__: str
from .local._charting import ManifoldCharting as ManifoldCharting
from .local._hessian import HessianEigenmaps as HessianEigenmaps
from .local._lle import LocallyLinearEmbedding as LocallyLinearEmbedding
from .local._lle import locally_linear_embedding as locally_linear_embedding
from .local._ltsa import LTSA as LTSA
from .spectral._clustering import SpectralClustering as SpectralClustering
from .spectral._diffusion_map import DiffusionMap as DiffusionMap
from .spectral._laplacian_eigenmaps import SpectralEmbedding as SpectralEmbedding
from .spectral._laplacian_eigenmaps import spectral_embedding as spectral_embedding
