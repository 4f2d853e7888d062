import os
import shutil
import subprocess

import pytest

OPEN_MPI = {
    "OMPI_ALLOW_RUN_AS_ROOT": "1",
    "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
    "OMPI_MCA_rmaps_base_oversubscribe": "1",
    "OMPI_MCA_hwloc_base_binding_policy": "none",
    "OMPI_MCA_odls_base_sigkill_timeout": "0",
    # Shared memory alone, which also starts sooner.
    "OMPI_MCA_pml": "ob1",
    "OMPI_MCA_btl": "self,vader",
}


@pytest.fixture
def mpirun(build, tmp_path):
    if not (build / "lib" / "libabreast_mpi.so").exists() or not shutil.which("mpirun"):
        pytest.exit("there is no MPI", 77)

    def run(ranks, *command, fails=False, launcher="mpirun", **variables):
        result = subprocess.run(
            [launcher, "-n", str(ranks), *command],
            cwd=tmp_path,
            env=os.environ | OPEN_MPI | variables,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=200,
        )
        assert (result.returncode != 0) == fails, result.stdout + result.stderr
        return result

    return run
