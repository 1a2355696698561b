"""A double of the documented appliance API, whose worker node is `csl-sim exec`."""

import os
import re
import shlex
import shutil
import subprocess
import tempfile


def log(line):
    with open(os.environ["JOBS"], "a") as jobs:
        print(line, file=jobs)


def on_worker(command, folder):
    environment = {k: v for k, v in os.environ.items() if k != "PYTHONPATH"}
    return subprocess.run(
        ["csl-sim", "exec", "--", "sh", "-c", command],
        cwd=folder,
        env=environment,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        text=True,
        check=True,
    ).stdout


class Job:
    def __enter__(self):
        self.folder = tempfile.mkdtemp()
        return self

    def __exit__(self, *exception):
        shutil.rmtree(self.folder)


class SdkCompiler(Job):
    def compile(self, codedir, layout, args, outdir):
        log(f"compile {args}")
        shutil.copytree(codedir, self.folder, dirs_exist_ok=True)
        on_worker(f"cslc {shlex.quote(layout)} {args}", self.folder)
        archive = os.path.abspath(os.path.join(outdir, "cs_artifact"))
        return shutil.make_archive(archive, "gztar", self.folder, "out")


class SdkLauncher(Job):
    def __init__(self, artifact_path, *, simulator=False):
        assert not simulator
        self.artifact, self.runs = artifact_path, 0

    def __enter__(self):
        log("start")
        super().__enter__()
        shutil.unpack_archive(self.artifact, self.folder)
        return self

    def __exit__(self, *exception):
        log("stop")
        super().__exit__()

    def stage(self, artifact_path):
        shutil.copy(artifact_path, self.folder)

    def run(self, *commands):
        assert any("%CMADDR%" in command for command in commands)
        self.runs += 1
        if str(self.runs) == os.environ.get("FAIL_AT_RUN"):
            on_worker(commands[0], self.folder)
            return "the system went away"
        # With no address, the stand-in simulates.
        simulated = (re.sub("--cmaddr[= ]%CMADDR%", "", each) for each in commands)
        return "".join(on_worker(command, self.folder) for command in simulated)

    def download_artifact(self, artifact_name, out_path):
        return shutil.copy(os.path.join(self.folder, artifact_name), out_path)
