"""scikit-learn's own tests of SVC, from the installed version, with our class swapped in."""

import json
import subprocess
import sys
from pathlib import Path

import sklearn

EXACT = "It expects libsvm's coefficients to the last bit, where the solvers agree within tol."
TWO_ROUTES = "It expects a built-in and a callable kernel to agree far more closely than tol."
# The tests of test_svm.py that may fail, and why.
DIFFERENCES = {
    "test_libsvm_parameters": EXACT,
    "test_precomputed": f"{EXACT} {TWO_ROUTES}",
    "test_svc_clone_with_callable_kernel": TWO_ROUTES,
    "test_custom_kernel_not_array_input": TWO_ROUTES,
    "test_svc_nonfinite_params": "The ValueError comes before solving, and names the overflow.",
    "test_tweak_params": "It overwrites the private `_dual_coef_`.",
    "test_svc_raises_error_internal_representation": "It overwrites the private `_n_support`.",
}


def test_nine_in_ten_pass_and_the_others_are_explained(tmp_path):
    package, report = Path(sklearn.__file__).parent, tmp_path / "outcomes.json"
    (tmp_path / "pytest.ini").touch()  # Our own settings do not apply.
    command = [sys.executable, "-m", "pytest", "-q", "--tb=short", "-c", tmp_path / "pytest.ini"]
    command += ["-p", "tests.svm.swap_svc", "-p", "no:cacheprovider", f"--outcomes={report}"]
    command += [f"--rootdir={package}", f"--confcutdir={package}", "--disable-warnings"]
    command += [package / "svm" / "tests" / name for name in ("test_svm.py", "test_sparse.py")]
    run = subprocess.run(command, cwd=Path(__file__).parents[2], capture_output=True, text=True)
    assert run.returncode in (0, 1), run.stdout + run.stderr
    passed = json.loads(report.read_text())
    print(run.stdout, f"{sum(passed.values())} of {len(passed)} pass.")
    failed = {name.partition("[")[0] for name in passed if not passed[name]}
    assert len(passed) > 100
    assert failed <= {f"test_svm.py::{name}" for name in DIFFERENCES}
    assert sum(passed.values()) >= 0.9 * len(passed)
