"""Classify images by their distance to stored ones, allowing for small distortions."""

from skstroke.neighbors._memory import AssociativeMemoryClassifier
from skstroke.neighbors._novelty import NoveltyDetector
from skstroke.neighbors._prototypes import PrototypeClassifier
from skstroke.neighbors._rbf_network import RBFNetworkClassifier
from skstroke.neighbors._tangent import TangentNeighborsClassifier, tangent_distances

__all__ = [
    "AssociativeMemoryClassifier",
    "NoveltyDetector",
    "PrototypeClassifier",
    "RBFNetworkClassifier",
    "TangentNeighborsClassifier",
    "tangent_distances",
]
