from ._diagnostics import point_quality as point_quality
from ._diagnostics import residual_variance as residual_variance
from ._diagnostics import rnx as rnx
from ._diagnostics import shepard as shepard
from ._interactive import interactive as interactive
from ._scatter import scatter as scatter
from ._tears import tears as tears
from ._thumbnails import thumbnails as thumbnails
