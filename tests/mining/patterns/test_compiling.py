import importlib.util
import subprocess
import sys

from numba.core import config

from mining import Sessions, mine
from mining.patterns import COMPILING, needs_compiling, warm_up, warming
from mining.work import Work


def test_a_later_process_has_nothing_to_compile():
    warm_up()
    assert not needs_compiling()
    script = """if True:
        import sys, mining.patterns
        assert "numba" not in sys.modules
        assert not mining.patterns.needs_compiling()"""
    subprocess.run([sys.executable, "-c", script], check=True)


def test_kernels_from_the_disk_need_nothing_of_the_compiler():
    script = """if True:
        import sys
        from mining import Sessions, mine, warming
        found = mine(Sessions.from_lists(["ab", "ab"]), min_count=2)
        print(len(found), "scipy.linalg" in sys.modules)
        warming.warm_up()"""
    warm_up()
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert (done.returncode, done.stdout.split()) == (0, ["3", "False"]), done.stderr


def test_a_listener_hears_of_compiling_first(monkeypatch):
    monkeypatch.setattr(warming, "needs_compiling", lambda: True)
    heard = []
    work = Work(listener=lambda share, message: heard.append(message))
    mine(Sessions.from_lists(["ab"]), min_count=1, work=work)
    assert heard[:2] == [COMPILING, "Mining sequences"]


def test_kernels_run_where_no_cache_can_be_written(tmp_path, monkeypatch):
    # Files in the place of the folders stop even root from writing there.
    (tmp_path / "__pycache__").touch()
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "__pycache__"))
    monkeypatch.setattr(config, "CACHE_DIR", "")
    source = tmp_path / "installed.py"
    source.write_text("from mining.compiling import kernel\ntwice = kernel(lambda n: 2 * n)")
    spec = importlib.util.spec_from_file_location("installed", source)
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    assert module.twice(21) == 42


def test_a_kernel_is_compiled_again_when_a_step_in_another_file_changes(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    header = "from mining.compiling import bare_kernel, step\n"
    (tmp_path / "whole.py").write_text(
        f"{header}from part import scaled\n@bare_kernel\ndef run(n): return scaled(n)"
    )
    for factor in 2, 3:
        (tmp_path / "part.py").write_text(f"{header}@step\ndef scaled(n): return {factor} * n")
        assert importlib.import_module("whole").run(7) == 7 * factor
        del sys.modules["whole"], sys.modules["part"]
