from .geodesics import *
from .graph import *
from .input import *
from .layout import *
from .local import *
from .neighbors import *
from .parallel import *
from .quality import *
