import subprocess
import sys

import pytest

# In a process of its own, since Ray reads where to listen when it is first imported.
SCRIPT = """
import os, signal, sys, threading, time
import ray
from ray.cluster_utils import Cluster
import harness
from helpers import stored_calls, wait_until

cluster = Cluster()
for _ in range(2):
    cluster.add_node(num_cpus=1, include_dashboard=False, node_ip_address="127.0.0.1")
ray.init(cluster.address)
assert {node["NodeManagerAddress"] for node in ray.nodes()} == {"127.0.0.1"}
hosts = set()

def kill_a_worker():
    wait_until(lambda: stored_calls("spread") >= 30, 300)
    actors = [each for each in ray._private.state.actors().values() if each["State"] == "ALIVE"]
    hosts.update(each["Address"]["NodeID"] for each in actors)
    os.kill(actors[0]["Pid"], signal.SIGKILL)

def calls(folder, **more):
    spec = f"hf:{sys.argv[1]},dtype=float32,batch_size=4"
    results = harness.evaluate(spec, "demo", judge=spec, output_path=folder, gen_kwargs="max_gen_toks=12", **more)
    assert not results.problems, results.problems
    return [(each["sample_id"], each["stage"], each["text"], each.get("label")) for each in results.samples()]

try:
    threading.Thread(target=kill_a_worker, daemon=True).start()
    assert calls("spread", workers=2, ray_address=cluster.address) == calls("single")
    assert len(hosts) == 2
finally:
    ray.shutdown()
    cluster.shutdown()
"""


@pytest.mark.slow
def test_two_nodes_equal_one_process_even_when_a_worker_is_killed(tiny, monkeypatch, request):
    monkeypatch.setenv("RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER", "0")
    monkeypatch.setenv("RAY_USAGE_STATS_ENABLED", "0")
    monkeypatch.setenv("PYTHONPATH", str(request.config.rootpath / "tests"))
    done = subprocess.run([sys.executable, "-c", SCRIPT, tiny("llama")], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr[-3000:]
    assert "A worker died" in done.stderr
