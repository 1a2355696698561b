"""Runs a command beside a mock Wafer-Scale Cluster on the loopback interface.

usage: mock_cluster.py COMMAND...

Cerebras's real client talks to it. Its worker node is `csl-sim exec`, and its limit
on a message is $MESSAGE_LIMIT. What it is asked to do goes to the file `events`.
"""

import json
import os
import shlex
import signal
import subprocess
import sys
import tarfile
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import grpc
from cerebras.appliance.pb.sdk import sdk_appliance_pb2 as sdk
from cerebras.appliance.pb.sdk import sdk_appliance_pb2_grpc as sdk_grpc
from cerebras.appliance.pb.sdk.sdk_common_pb2 import StatusCode
from cerebras.appliance.pb.workflow.appliance.cluster_mgmt import cluster_pb2 as cluster
from cerebras.appliance.pb.workflow.appliance.cluster_mgmt import cluster_pb2_grpc

LIMIT = int(os.environ["MESSAGE_LIMIT"])
EVENTS = Path("events").resolve()


def note(event):
    with EVENTS.open("a") as events:
        print(event, file=events)


class Management(cluster_pb2_grpc.ClusterManagementServicer):
    def GetServerConfig(self, request, context):
        return cluster.GetServerConfigResponse()

    def IsMessageBrokerAvailable(self, request, context):
        return cluster.MessageBrokerAvailabilityCheckResponse()

    def GetServerVersions(self, request, context):
        old = cluster.ComponentVersion(version="1.0.0+old")
        return cluster.GetServerVersionsResponse(versions=[old])

    def note_job(self, kind, request):
        resources = request.job_mode.cluster_details.tasks[0].resource_info
        note(f"job {kind} cpu={resources.cpu_millicore} mem={resources.memory_bytes}")

    def InitSdkCompileJob(self, request, context):
        self.note_job("without a system", request)
        return cluster.SdkCompileJobResponse(job_id="job")

    def InitSdkExecuteJob(self, request, context):
        self.note_job("with a system", request)
        return cluster.SdkExecuteJobResponse(job_id="job")

    def PollIngressV2(self, request, context):
        yield cluster.GetIngressResponse(
            is_ready=True, is_scheduled=True, service_authority="localhost"
        )

    def HeartbeatV2(self, requests, context):
        while context.is_active():
            yield cluster.HeartbeatResponse()
            time.sleep(0.05)

    def GetJobEvents(self, request, context):
        return cluster.GetJobEventsResponse()

    def GetJobMeta(self, request, context):
        return cluster.GetJobMetaResponse()

    def CancelJobV2(self, request, context):
        note(f"end {cluster.JobStatus.Name(request.job_status)}")
        return cluster.CancelJobResponse()


class Worker(sdk_grpc.sdk_applianceServicer):
    def __init__(self, root):
        self.root, self.jobs, self.shells = root, 0, []
        self.environment = {**os.environ}
        self.environment["PATH"] = f"{root}/node:{os.environ['PATH']}"

    @property
    def home(self):
        return self.root / f"job{self.jobs}"

    def execute(self, command, folder, failure):
        shell = subprocess.Popen(
            ["csl-sim", "exec", "--", "sh", "-c", command],
            cwd=self.home / folder,
            env=self.environment,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            start_new_session=True,
        )
        said = shell.stdout.read()
        # Until it is reaped, no other process can take its group's number.
        ending = os.waitid(os.P_PID, shell.pid, os.WEXITED | os.WNOWAIT)
        self.shells.append(shell)
        code = failure if ending.si_status else StatusCode.SDK_RT_SUCCESS
        return sdk.SdkResponse(code=code, message=said)

    def sdk_upload_files(self, chunks, context):
        for chunk in chunks:
            path = self.home / chunk.compile_hash / chunk.file_name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(chunk.data_chunk)
            note(f"upload {chunk.file_name}")
            if path.name.endswith(".tar.gz"):
                with tarfile.open(path) as archive:
                    archive.extractall(self.home)
        return sdk.SdkResponse()

    def sdk_download_files(self, request, context):
        path = self.home / request.file_name
        if path.is_dir():
            with tarfile.open(f"{path}.tar.gz", "w:gz") as archive:
                archive.add(path, arcname=path.name)
            path = Path(f"{path}.tar.gz")
        note(f"download {path.name}")
        data = path.read_bytes()
        yield sdk.SdkArtifactResponse(
            data={
                "file_name": path.name,
                "data_chunk": data,
                "num_bytes": len(data),
                "total_bytes": len(data),
            }
        )

    def sdk_compile(self, request, context):
        command = shlex.join(["cslc", *request.options])
        note(command)
        return self.execute(
            command, request.compile_hash, StatusCode.SDK_RT_COMPILE_ERROR
        )

    def sdk_run_command(self, requests, context):
        said = ""
        for request in requests:
            command = request.command.replace("%CMADDR%", "the-system")
            response = self.execute(
                command, request.app_hash, StatusCode.SDK_COMMAND_ERROR
            )
            if response.code != StatusCode.SDK_RT_SUCCESS:
                return response
            said += response.message
        return sdk.SdkResponse(message=said)

    def sdk_shutdown(self, request, context):
        while self.shells:
            shell = self.shells.pop()
            os.killpg(shell.pid, signal.SIGKILL)
            shell.wait()
        self.jobs += 1
        return sdk.SdkResponse()


def write_script(path, text):
    path.parent.mkdir(exist_ok=True)
    path.write_text(text)
    path.chmod(0o755)


def main(root):
    limits = [(f"grpc.max_{way}_message_length", LIMIT) for way in ("send", "receive")]
    server = grpc.server(ThreadPoolExecutor(8), options=limits)
    cluster_pb2_grpc.add_ClusterManagementServicer_to_server(Management(), server)
    sdk_grpc.add_sdk_applianceServicer_to_server(Worker(root), server)
    port = server.add_insecure_port("127.0.0.1:0")
    server.start()

    # The client pings any other name. With two namespaces, it must be told which.
    spaces = [{"name": name, "certificateAuthorityData": ""} for name in ("a", "b")]
    own = {"server": f"localhost:{port}", "authority": "localhost"}
    config = {
        "currentContext": "mock",
        "contexts": [{"name": "mock", "cluster": "mock"}],
        "clusters": [{"name": "mock", "namespaces": spaces, **own}],
    }
    (root / "config").write_text(json.dumps(config))
    # On the node, cs_python is `python`. With no address, the stand-in simulates.
    write_script(
        root / "node/python",
        f'#!/bin/sh\necho "load $*" >> {shlex.quote(str(EVENTS))}\n'
        '[ -z "$NO_SYSTEM" ] || { echo the system went away; exit 3; }\n'
        'exec cs_python "$1"\n',
    )
    # The user's python3 has the client, with its limit scaled down.
    write_script(
        root / "user/python3",
        f"#!{sys.executable}\nimport runpy, sys\n"
        "from cerebras.sdk.client import sdk_appliance_client\n"
        f"sdk_appliance_client.MAX_MESSAGE_LENGTH = {LIMIT}\n"
        "del sys.argv[0]\nrunpy.run_path(sys.argv[0], run_name='__main__')\n",
    )
    variables = {
        "CSCONFIG_PATH": str(root / "config"),
        "PATH": f"{root}/user:{os.environ['PATH']}",
        "no_grpc_proxy": "localhost",
    }
    try:
        return subprocess.run(sys.argv[1:], env=os.environ | variables).returncode
    finally:
        server.stop(0)


with tempfile.TemporaryDirectory(dir=Path.cwd()) as folder:
    status = main(Path(folder))
sys.exit(status)
