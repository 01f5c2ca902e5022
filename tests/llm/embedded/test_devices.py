"""What `doctor` says of the device. llama.cpp is real, and the GPU is simulated around it."""

import json
import os

import pytest

from techlead.llm.embedded.catalog import FALLBACK
from techlead.llm.embedded.devices import Placement, placement_in
from techlead.llm.embedded.sharing import card_path
from tests.support.model_processes import RecordingHost, call, model_processes

WITH_A_GPU = """
import os, sys
sys.path.remove(os.path.dirname(__file__))
del sys.modules["xllamacpp"]
import xllamacpp

if os.environ.get("CUDA_VISIBLE_DEVICES") != "-1":
    if os.environ["DRIVER"] == "broken":
        sys.exit("CUDA error: unknown error")
    kind = xllamacpp.ggml_backend_dev_type.GGML_BACKEND_DEVICE_TYPE_GPU
    devices = [*xllamacpp.get_device_info(), dict(name="CUDA0", description="RTX 9", type=kind)]
    serve = xllamacpp.Server

    def serve_on_the_gpu(params):
        if params.n_gpu_layers == -1 and params.main_gpu >= 0 and params.verbosity >= 4:
            print("offloaded 2/2 layers to GPU\\n CUDA0 model buffer size = 1.00 MiB", flush=True)
        return serve(params)

    xllamacpp.get_device_info, xllamacpp.Server = lambda: devices, serve_on_the_gpu
"""
GPUS = {"Vulkan0": "Iris", "Vulkan1": "RTX 9", "MTL0": "M4"}


@pytest.fixture
def gpu(tmp_path_factory, monkeypatch):
    folder = tmp_path_factory.mktemp("gpu")
    (folder / "xllamacpp.py").write_text(WITH_A_GPU)
    monkeypatch.setenv("PYTHONPATH", str(folder), prepend=os.pathsep)
    monkeypatch.setenv("DRIVER", "sound")
    monkeypatch.delenv("CUDA_VISIBLE_DEVICES", raising=False)


def test_after_a_failed_start_it_runs_on_the_cpu(project, gguf_file, gpu, monkeypatch):
    monkeypatch.setenv("DRIVER", "broken")

    result = project.run("doctor", "--json", "--model", str(gguf_file))

    assert result.check("model")["status"] == "passed"
    assert result.check("device")["status"] == "warned"
    assert result.check("device")["detail"] == (
        "The model runs on the CPU, since it failed to start with GPUs allowed "
        "(CUDA error: unknown error)."
    )


async def test_a_gpu_is_named_and_requests_are_not_logged(embedded, gguf_file, gpu):
    async with embedded(gguf_file).use(RecordingHost()) as served:
        assert await embedded(gguf_file).placement() == Placement("RTX 9 (CUDA0)")
        request = {"prompt": "ab", "n_predict": 1}
        assert call(served, "/completion", request, key=served.api_key)[0] == 200

    log = card_path(gguf_file).with_suffix(".log").read_text()
    assert "model buffer size" in log
    assert "processing task" not in log


async def test_only_the_running_servers_word_counts(embedded, gguf_file, hub):
    model, card = embedded(gguf_file), card_path(gguf_file)
    assert await model.placement() is None
    assert await embedded(FALLBACK.name).placement() is None
    assert not model_processes()
    assert not hub.requests

    async with model.use(RecordingHost()) as served:
        assert await model.placement() is not None
        # An older release writes and reads just these, and leaves an earlier placement lying.
        assert json.loads(card.read_text()).keys() == {"address", "key", "window", "lease_port"}
        Placement("RTX 9 (CUDA0)").write(card, "an earlier server's address")
        assert await model.placement() is None
        card.with_suffix(".device").unlink()
        assert await model.placement() is None
        async with embedded(gguf_file).use(RecordingHost()) as shared:
            assert shared == served


@pytest.mark.parametrize(
    ("layers", "buffer", "expected"),
    [
        ("37/37", "Vulkan1", Placement("RTX 9 (Vulkan1)")),
        ("37/37", "MTL0_Mapped", Placement("M4 (MTL0)")),
        (
            "9/37",
            "Vulkan0",
            Placement(
                "Iris (Vulkan0) and the CPU", "only 9 of its 37 layers fit in the GPU's free memory"
            ),
        ),
        ("0/37", "CPU", Placement("the CPU", "Iris and RTX 9 and M4 had too little free memory")),
        ("37/37", "CPU", None),
        ("some", "Vulkan1", None),
    ],
)
def test_a_gpu_is_claimed_only_if_it_holds_layers(layers, buffer, expected):
    log = (
        f"0.00.025.100 I load_tensors: offloaded {layers} layers to GPU\n"
        "0.00.025.236 I load_tensors:   CPU_Mapped model buffer size =   266.16 MiB\n"
        f"0.00.025.237 I load_tensors: {buffer:>12} model buffer size =  1755.40 MiB\n"
        "0.00.028.891 I sched_reserve:    Vulkan1 compute buffer size =     1.39 MiB\n"
    )
    assert placement_in(log, GPUS) == expected
