from .aggregation.aggregating import aggregate as aggregate
from .aggregation.consensus import Consensus as Consensus
from .design import Design as Design
from .errors import CrowdgaugeError as CrowdgaugeError
from .errors import DesignError as DesignError
from .errors import InputError as InputError
from .errors import LimitError as LimitError
from .errors import NotEstimableError as NotEstimableError
from .models.fitting import fit as fit
from .models.result import Fit as Fit
from .planning.costs import Pricing as Pricing
from .planning.crowd import Crowd as Crowd
from .ratings import Ratings as Ratings
from .report.building import figures as figures
from .report.building import make_report as make_report

__version__: str
