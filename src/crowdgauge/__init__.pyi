from .aggregation.aggregating import aggregate as aggregate
from .aggregation.consensus import Consensus as Consensus
from .design import Design as Design
from .errors import CrowdgaugeError as CrowdgaugeError
from .errors import DesignError as DesignError
from .errors import InputError as InputError
from .errors import LimitError as LimitError
from .errors import NotEstimableError as NotEstimableError
from .io.reading import read_ratings as read_ratings
from .models.fitting import fit as fit
from .models.result import Fit as Fit
from .planning.costs import Pricing as Pricing
from .planning.crowd import Crowd as Crowd
from .planning.experiment import Experiment as Experiment
from .planning.experiment import experiment as experiment
from .planning.modules import simulate_answers as simulate_answers
from .planning.modules import simulate_assignment as simulate_assignment
from .planning.modules import simulate_tasks as simulate_tasks
from .planning.modules import simulate_workers as simulate_workers
from .planning.search import grid_search as grid_search
from .planning.search_result import Search as Search
from .planning.simulate import simulate as simulate
from .ratings import Ratings as Ratings
from .report.building import figures as figures
from .report.building import make_report as make_report

__version__: str
