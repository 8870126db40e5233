"""Support vector classifiers."""

from skstroke.svm._cv import KernelSVCCV
from skstroke.svm._drop_in import SVC
from skstroke.svm._folds import FoldScorer
from skstroke.svm._libsvm import LibSVC
from skstroke.svm._svc import KernelSVC

__all__ = ["SVC", "FoldScorer", "KernelSVC", "KernelSVCCV", "LibSVC"]
