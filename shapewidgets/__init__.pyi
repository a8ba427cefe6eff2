from . import datasets as datasets
from . import plots as plots
from .appearance.model import Appearance as Appearance
from .datasets.dataset import Dataset as Dataset
from .elastic.distance import elastic_distance as elastic_distance
from .elastic.distance import elastic_geodesic as elastic_geodesic
from .elastic.prior import ElasticPrior as ElasticPrior
from .geometry.overlap import overlap_scores as overlap_scores
from .geometry.overlap import region_distance as region_distance
from .io.archive import load as load
from .io.archive import save as save
from .io.folders import read_dataset as read_dataset
from .io.images import read_image as read_image
from .io.masks import read_mask as read_mask
from .io.outlines import read_outline as read_outline
from .levelset.prior import KernelPrior as KernelPrior
from .levelset.samples import Samples as Samples
from .sampling import iter_sample as iter_sample
from .sampling import sample as sample
from .segmentation import Segmentation as Segmentation
from .segmentation import iter_segment as iter_segment
from .segmentation import segment as segment

__version__: str
