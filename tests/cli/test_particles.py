"""abreast particles: what it reads, what it writes, and how it resumes."""

import resource
import shutil
import struct
import time
import zlib

import h5py
import numpy as np
import pytest

REPEATABLE = {"ABREAST_REPEATABLE": "1"}
MASS = np.array([0.5, 2.0, 1.25])
POSITION = np.array([[1.5, 2.0, 0.25], [3.0, 1.25, 4.5], [0.75, 4.0, 2.5]])
VELOCITY = np.array([[0.5, 0.0, -0.25], [0.125, 1.0, 0.0], [-2.0, 0.5, 0.75]])
ROWS = np.column_stack([MASS, POSITION, VELOCITY])
NAMES = ["mass", "x", "y", "z", "vx", "vy", "vz"]


class Particles:
    """The command, on the CPU unless told otherwise, with its results in run/."""

    def __init__(self, abreast):
        self.abreast = abreast
        self.folder = abreast.folder
        self.results = abreast.folder / "run"

    def arguments(self, line):
        devices = [] if " -d " in line else ["-d", "cpu"]
        output = [] if " -o " in line else ["-o", "run"]
        return ["particles", *line.split(), *devices, *output]

    def run(self, line, **options):
        return self.abreast.run(*self.arguments(line), **options).stdout

    def error(self, line, status=1, **options):
        return self.abreast.run(*self.arguments(line), status=status, **options).stderr

    def write(self, name, text):
        (self.folder / name).write_bytes(text.encode() if isinstance(text, str) else text)
        return name

    def read(self, line):
        """What the command makes of an input."""
        self.run(line + " --steps 0 --write hdf5")
        return self.snapshot()

    def snapshot(self, folder="run"):
        """The last one's attributes, and its datasets of all types."""
        with h5py.File(max((self.folder / folder).glob("snapshot_*.hdf5"))) as file:
            groups = [file[name] for name in file if name.startswith("PartType")]
            data = {name: np.concatenate([group[name] for group in groups]) for name in groups[0]}
            return data | dict(file["Header"].attrs) | dict(file["Abreast"].attrs)

    def log(self):
        return np.genfromtxt(self.results / "energy.csv", delimiter=",", names=True)

    def files(self, folder="run"):
        return {path.name: path.read_bytes() for path in (self.folder / folder).iterdir()}


@pytest.fixture
def particles(abreast):
    return Particles(abreast)


def assert_is_the_sample(snapshot):
    assert np.array_equal(snapshot["Masses"], MASS)
    assert np.array_equal(snapshot["Coordinates"], POSITION)
    assert np.array_equal(snapshot["Velocities"], VELOCITY)


def table(delimiter=",", names=NAMES, number=str, rows=ROWS):
    return "".join(delimiter.join(row) + "\n" for row in [names, *(map(number, r) for r in rows)])


TABLES = {
    "windows": "\ufeff" + table().upper().replace("\n", "\r\n"),
    "decimal commas": table(";").replace(".", ","),
    "quoted decimal commas": table(number=lambda x: f'"{x}"'.replace(".", ",")),
    "tabs and units": table("\t", [f"{name} [SI unit]" for name in NAMES]),
    "fortran": table("  ", number=lambda x: f"{x:+14.6E}".replace("E", "D")),
    "savetxt": "# " + ",".join(NAMES) + "\n" + table(" ", []),
    "titles and gaps": "Run 7,,,,,,\n3\n% by hand\n" + table().replace("\n", "\n,,,,,,\n\n"),
    "row of units": table().replace("\n", "\nkg,m,m,m,m/s,m/s,m/s\n", 1),
    "other names": table(
        ", ", ["Vel_Z", "Vel_Y", "Vel_X", "pos.z", "pos.y", "pos.x", "M"], rows=ROWS[:, ::-1]
    ),
}


@pytest.mark.parametrize("form", TABLES)
def test_tables_as_people_save_them(particles, form):
    assert_is_the_sample(particles.read(particles.write("stars.txt", TABLES[form])))


def test_a_table_keeps_its_order_and_labels(particles):
    rows = f'x,y,note,ID,type\n1,2,"near, faint",{2**60 + 1},disc\n3,4,,7,dark halo\n'
    printed = particles.run(particles.write("stars.csv", rows) + " --steps 0")
    assert "not used: note" in printed
    assert "no masses" in printed
    snapshot = particles.snapshot()
    assert snapshot["Dimension"] == 2
    assert snapshot["Coordinates"].tolist() == [[1, 2, 0], [3, 4, 0]]
    assert snapshot["ParticleIDs"].tolist() == [2**60 + 1, 7]
    assert snapshot["Species"].tolist() == [b"disc", b"dark halo"]


def test_npy_columns_are_named_and_float32_stays(particles):
    np.save(particles.folder / "stars.npy", np.asfortranarray(ROWS, ">f4"))
    assert "--columns" in particles.error("stars.npy")
    snapshot = particles.read("stars.npy --columns " + ",".join(NAMES))
    assert_is_the_sample(snapshot)
    assert snapshot["Coordinates"].dtype == np.float32


def write_gadget(path, rows_by_type, files=1):
    """The mass of type 3 is in the table."""
    with h5py.File(path, "w") as file:
        header = file.create_group("Header").attrs
        header["NumPart_ThisFile"] = [len(rows_by_type.get(kind, [])) for kind in range(6)]
        header["MassTable"] = [0, 0, 0, MASS[2], 0, 0]
        header.update(NumFilesPerSnapshot=files, Time=1.5, BoxSize=10.0)
        for kind, rows in rows_by_type.items():
            group = file.create_group(f"PartType{kind}")
            group.create_dataset("Coordinates", data=POSITION[rows], compression="gzip")
            group["Velocities"] = VELOCITY[rows].astype("f4")
            group["ParticleIDs"] = np.array([2**64 - 1, 5, 9], "u8")[rows]
            if kind != 3:
                group["Masses"] = MASS[rows]


def test_gadget_files_keep_types_and_identifiers(particles):
    write_gadget(particles.folder / "ics.0.hdf5", {1: [0], 3: [2]}, files=2)
    write_gadget(particles.folder / "ics.1.hdf5", {1: [1]}, files=2)
    snapshot = particles.read("ics.0.hdf5")
    assert_is_the_sample(snapshot)
    assert snapshot["NumPart_ThisFile"].tolist() == [0, 2, 0, 1, 0, 0]
    assert snapshot["ParticleIDs"].tolist() == [2**64 - 1, 5, 9]
    assert snapshot["Time"] == 1.5


def test_gadget_files_that_claim_too_much(particles):
    write_gadget(particles.folder / "ics.hdf5", {1: [0, 1]})
    particles.write("cut.hdf5", (particles.folder / "ics.hdf5").read_bytes()[:3000])
    assert "cut.hdf5: truncated file" in particles.error("cut.hdf5")
    with h5py.File(particles.folder / "ics.hdf5", "a") as file:
        file["Header"].attrs["NumPart_ThisFile"] = [0, 3, 0, 0, 0, 0]
    assert "claims 3 particles of type 1, and it holds 2" in particles.error("ics.hdf5")
    with h5py.File(particles.folder / "ics.hdf5", "a") as file:
        file.create_dataset("PartType0/Coordinates", (10**12, 3), "f8", chunks=(9, 3))
    assert "PartType0/Coordinates claims the shape" in particles.error("ics.hdf5")


XYZ = """3
Lattice="6 0 0 0 7 0 0 0 8" Origin=[-1, -1, 0] pbc = "T T F" name="a=b c" \
Properties=species:S:1:pos:R:3:charge:R:1:masses:R:1:momenta:R:3
Ar 1.5 2.0 0.25 0 0.5 0.25 0 -0.125
Kr 3.0 1.25 4.5 0 2.0 0.25 2 0
Ar 0.75 4.0 2.5 0 1.25 -2.5 0.625 0.9375
"""

LAMMPS = """3 atoms in the title

3 atoms
0 bonds
3 atom types
-1 5 xlo xhi
-1 6 ylo yhi
0 8 zlo zhi  # comment
0 0 0 xy xz yz

Masses

1 2.0 # Kr
2 0.5 # Ar
3 1.25 # Ne

Pair Coeffs # lj/cut

1 1 1
2 1 1
3 1 1

Atoms # atomic

30 2 1.5 2.0 0.25 0 0 -1
10 1 3.0 1.25 4.5 0 0 0
20 3 0.75 4.0 2.5 1 0 0

Velocities

10 0.125 1 0
20 -2 0.5 0.75
30 0.5 0 -0.25
"""


def test_extended_xyz(particles):
    snapshot = particles.read(particles.write("atoms.xyz", XYZ))
    assert_is_the_sample(snapshot)
    assert snapshot["Species"].tolist() == [b"Ar", b"Kr", b"Ar"]
    assert snapshot["Box"].tolist() == [6, 7, np.inf]
    assert snapshot["Force"] == b"lennard-jones"


@pytest.mark.parametrize("ending", ["xyz", "hdf5"])
def test_lammps_data_comes_back_from_a_snapshot(particles, ending):
    particles.run(particles.write("data.atoms", LAMMPS) + " --steps 0 -o first")
    snapshot = particles.read(f"first/snapshot_00000000.{ending}")
    assert_is_the_sample(snapshot)
    assert snapshot["ParticleIDs"].tolist() == [30, 10, 20]
    assert snapshot["Types"].tolist() == [2, 1, 3]
    assert snapshot["Species"].tolist() == [b"Ar", b"Kr", b"Ne"]
    assert snapshot["Box"].tolist() == [6, 7, 8]
    assert snapshot["Origin"].tolist() == [-1, -1, 0]


def test_atoms_stay_in_the_box_of_their_file(particles):
    atom = '1\nLattice="6 0 0 0 6 0 0 0 6" Origin="-3 -3 -3" Properties=pos:R:3:velo:R:3\n'
    particles.run(particles.write("one.xyz", atom + "2 -2 0 4 0 0\n") + " --dt 0.25 --until 1")
    assert particles.snapshot()["Coordinates"].tolist() == [[0, -2, 0]]


BAD_FILES = [
    ("a.csv", "x,y\n1,abc\n3,4\n5,6\n", "a.csv, line 2: y must be a number, and is 'abc'"),
    ("a.csv", "x,y\n1,2\n#N/A,4\n5,6\n", "line 3: x must be a number"),
    ("a.csv", "x,y\n1,2\nnan,4\n", "line 3: x must be a finite number"),
    ("a.csv", "x,y\n1,2\n3,4\n5,6,7\n", "line 4: the table has 2 columns, and this row has 3"),
    ("a.csv", "x;y\n1,5;2\n1.234;4\n", "use one decimal mark"),
    ("a.tsv", "x\ty\n1,234\t2\n3\t4\n", "line 2: the comma in '1,234' may mark"),
    ("a.csv", "x,y,z,vx,vy\n1,2,3,4,5\n", "no column is vz"),
    ("a.csv", "x,y,X\n1,2,3\n", "two columns hold x"),
    ("a.csv", "1,2,3\n", "no header names its 3 columns"),
    ("a.csv", "x,y\n1,2\n".encode("utf-16"), "UTF-16"),
    ("a.csv", "", "no rows"),
    ("a.hdf5", table(), "not an HDF5 file"),
    ("a.xyz", XYZ.replace("6 0 0 0 7", "6 0 0 1 7"), "line 2: the cell is triclinic"),
    ("a.xyz", XYZ.replace("3", str(10**15), 1), "line 1: the file is cut off"),
    ("a.xyz", XYZ.replace("3", "4", 1), "cut off after 3 of 4 atoms"),
    ("a.xyz", XYZ.replace("3", "2", 1), "line 5: there are more atoms"),
    ("a.xyz", XYZ.replace("masses", "radii"), "momenta but no masses"),
    ("a.data", LAMMPS.replace("0 0 0 xy", "0 1 0 xy"), "line 9: the cell is triclinic"),
    ("a.data", LAMMPS.replace("\n3 atoms", "\n4 atoms"), "Atoms ends after 3 of its 4 lines"),
    ("a.data", LAMMPS.replace("\n3 atoms", "\n2 atoms"), "more lines than the header says"),
    ("a.data", LAMMPS.replace("0 bonds", "2 bonds"), "only atoms are supported"),
    ("a.data", LAMMPS.replace("# atomic", "# charge"), "the atom style is 'charge'"),
    ("a.data", LAMMPS.replace("20 -2", "21 -2"), "atom 21 does not exist"),
]


@pytest.mark.parametrize(("name", "text", "cause"), BAD_FILES, ids=[bad[2] for bad in BAD_FILES])
def test_bad_files_are_refused_with_the_cause(particles, name, text, cause):
    assert cause in particles.error(particles.write(name, text))
    assert not particles.results.exists()


@pytest.mark.parametrize(
    ("line", "status", "cause"),
    [
        ("plumer", 1, "the built-in starts are"),
        ("plummer:0", 1, "the count must be from 1"),
        ("plummer:9 --cutoff 3", 1, "--cutoff is for --force lennard-jones"),
        ("plummer:9 --box 3", 1, "gravity has no periodic --box"),
        ("plummer:9 --dt nan", 2, "must be a positive number"),
        ("fcc:2", 1, "half"),
        ("plummer:50 --dt 50 --steps 4", 1, "has blown up"),
        ("stars.csv --force fluid", 1, "a fluid needs --smoothing-length"),
        ("stars.csv --dimensions 2", 1, "do not stay in a plane"),
    ],
)
def test_bad_requests(particles, line, status, cause):
    particles.write("stars.csv", table())
    assert cause in particles.error(line, status)


def test_a_nan_position_is_named_by_its_identifier(particles):
    np.save(particles.folder / "stars.npy", [[11, 0, 0], [4711, np.nan, 1]])
    assert "4711" in particles.error("stars.npy --columns id,x,y")


def test_the_figure_eight_closes_with_the_default_step(particles):
    x, v = np.array([0.97000436, -0.24308753]), np.array([-0.93240737, -0.86473146])
    rows = np.block([[x, -v / 2], [-x, -v / 2], [0 * x, v]])
    particles.write("orbit.csv", table(names=["x", "y", "vx", "vy"], rows=rows))
    particles.run("orbit.csv --until 6.32591398 --write hdf5")
    end = particles.snapshot()
    assert end["Time"] == 6.32591398
    assert abs(end["Coordinates"][:, :2] - rows[:, :2]).max() < 1e-3
    assert abs(particles.log()["drift"]).max() < 1e-4


def pixels_of(path):
    """Of an RGB PNG whose rows are not filtered."""
    data = path.read_bytes()
    assert data.startswith(b"\x89PNG")
    at, compressed = 8, b""
    while at < len(data):
        length, kind = struct.unpack_from(">I4s", data, at)
        compressed += data[at + 8 : at + 8 + length] if kind == b"IDAT" else b""
        at += length + 12
    width, height = struct.unpack_from(">II", data, 16)
    rows = np.frombuffer(zlib.decompress(compressed), np.uint8).reshape(height, -1)
    assert not rows[:, 0].any(), "the rows are filtered"
    return rows[:, 1:].reshape(height, width, 3)


def test_a_plummer_sphere_is_in_equilibrium(particles):
    printed = particles.run("plummer:3000 --steps 8 --every 4 --softening 0.01 --explain")
    log = particles.log()
    assert log["step"].tolist() == [0, 4, 8]
    assert f"{log['drift'][-1]:.1e}" in printed
    assert log["kinetic"] == pytest.approx(0.25, abs=0.015)
    assert log["potential"] == pytest.approx(-0.5, abs=0.03)
    assert abs(log["momentum_x"][0]) < 1e-14
    picture = pixels_of(particles.results / "snapshot_00000008.png")
    assert picture[350:450, 350:450].mean() > 2 * picture[:100, :100].mean()


def test_the_melt_starts_as_in_lammps(particles):
    particles.run("fcc:4 --steps 0")
    start = particles.log()
    assert start["temperature"] == pytest.approx(1.44, rel=1e-12)
    assert start["potential"] / 256 == pytest.approx(-6.7733681, abs=1e-7)
    # LAMMPS's figure is for 32,000 atoms, of whose kinetic pressure one atom's is missing.
    assert start["pressure"] == pytest.approx(-5.0197073 - 0.8442 * 1.44 * (1 / 256 - 1 / 32000))
    atom = particles.snapshot()["Coordinates"][4 * (1 + 4 * 2 + 16 * 3) + 2]
    assert atom / (4 / 0.8442) ** (1 / 3) == pytest.approx([1.5, 2, 3.5])


def test_the_dam_breaks(particles):
    particles.run("dam-break:10 --until 0.5 --interval 0.25")
    assert particles.log()["time"].tolist() == [0, 0.25, 0.5]
    end = particles.snapshot()
    water = end["Coordinates"][end["Wall"] == 0]
    assert len(water) == 200
    assert water[:, :2].min() > -0.05
    # Martin and Moyce measured 2.6 widths.
    assert 2.3 < water[:, 0].max() < 3.4
    assert end["Density"][:200] == pytest.approx(1000, rel=0.01)
    blue = pixels_of(particles.results / "snapshot_00000000.png")[..., 2]
    assert blue[300, 90] > 100 > blue[300, 400], "the water starts at the lower left"


@pytest.mark.parametrize(
    "line",
    [
        "plummer:1500 --method tree --steps 40 --every 20 --checkpoint-every 7",
        "fcc:5 --steps 300 --every 100 --checkpoint-every 37 --precision float32",
        "dam-break:8 --until 0.3 --interval 0.1 --checkpoint-every 50",
    ],
)
def test_a_killed_run_resumes_bit_for_bit(particles, line):
    particles.run(line + " -o whole", env=REPEATABLE)
    process = particles.abreast.start(*particles.arguments(line), env=REPEATABLE)
    checkpoint, seen = particles.results / "checkpoint.hdf5", set()
    while len(seen) < 2 and process.poll() is None:
        if checkpoint.exists():
            seen.add(checkpoint.stat().st_mtime_ns)
        time.sleep(0.001)
    process.kill()
    process.communicate()
    (particles.results / ".abreast-1-0.part").touch()
    with (particles.results / "energy.csv").open("a") as log:
        log.write("9999,1,2,3\n1")
    assert "Resuming" in particles.run(line, env=REPEATABLE)
    assert particles.files() == particles.files("whole")


def test_a_run_goes_on_with_other_devices(particles):
    particles.run("fcc:5 --steps 20 --write hdf5 -o whole")
    particles.run("fcc:5 --steps 10 --every 10 --write hdf5")
    printed = particles.run("fcc:5 --steps 20 --every 10 --write hdf5 -d emu:share=1,emu:share=2")
    assert "Resuming from the checkpoint of step 10" in printed
    assert particles.log()["step"].tolist() == [0, 10, 20]
    expected = particles.snapshot("whole")["Velocities"]
    assert particles.snapshot()["Velocities"] == pytest.approx(expected, abs=1e-9)


def test_a_folder_with_a_different_run_is_left_alone(particles):
    particles.run(particles.write("stars.csv", table()) + " --dt 0.01 --steps 1")
    before = particles.files()
    assert "'dt 0.01' where this one has 'dt 0.02'" in particles.error("stars.csv --dt 0.02")
    particles.write("stars.csv", table().replace("1.5", "1.6"))
    assert "holds a different run" in particles.error("stars.csv --dt 0.01")
    assert particles.files() == before
    (particles.results / "run.txt").unlink()
    assert "of a different run" in particles.error("stars.csv --dt 0.01")


def test_one_process_at_a_time(particles):
    line = "fcc:4 --steps 1000000000 --write hdf5"
    with particles.abreast.start(*particles.arguments(line)) as first:
        try:
            first.stdout.readline()
            assert "another process is running in run" in particles.error(line)
        finally:
            first.kill()


def test_damaged_and_newer_checkpoints_are_refused(particles):
    particles.run("plummer:9 --steps 1 --write hdf5")
    shutil.copytree(particles.results, particles.folder / "newer")
    with h5py.File(particles.results / "checkpoint.hdf5", "a") as file:
        file["Velocity"][3, 1] += 1e-9
    assert "checkpoint.hdf5: it is damaged" in particles.error("plummer:9")
    with h5py.File(particles.folder / "newer" / "checkpoint.hdf5", "a") as file:
        assert file.attrs["Version"] == 1
        file.attrs["Version"] = 2
    assert "it is of version 2" in particles.error("plummer:9 -o newer")


def test_a_full_disk_leaves_the_last_checkpoint_whole(particles):
    particles.run("fcc:4 --steps 1 --write hdf5")
    before = particles.files()
    line = "fcc:4 --steps 9 --every 9 --checkpoint-every 2 --write hdf5"

    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (10_000, 10_000))

    error = particles.error(line, preexec_fn=limit)
    assert error == "abreast: cannot write run/checkpoint.hdf5: File too large\n"
    assert particles.files() == before
    assert "Resuming from the checkpoint of step 1" in particles.run(line)
