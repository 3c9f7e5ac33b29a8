"""Runs the cases in this folder: `lit DIR/test --param plugin=PLUGIN`.

`--param opt=PROGRAM` names the `mlir-opt` that loads the plugin.
"""

import atexit
import shlex
import shutil
import tempfile
from pathlib import Path
from typing import TYPE_CHECKING

import lit.formats

if TYPE_CHECKING:
    from lit.LitConfig import LitConfig
    from lit.TestingConfig import TestingConfig

# lit defines both before it runs this file.
config: "TestingConfig" = globals()["config"]
lit_config: "LitConfig" = globals()["lit_config"]


def opt_command(params: dict[str, str]) -> str:
    """Return the command line of an `mlir-opt` that has the plugin."""
    plugin = Path(params.get("plugin", ""))
    if not plugin.is_file():
        lit_config.fatal("pass the built plugin: --param plugin=PLUGIN")
    names = [params["opt"]] if "opt" in params else ["mlir-opt-22", "mlir-opt"]
    program = next(filter(None, map(shutil.which, names)), "")
    if not program:
        lit_config.fatal(f"cannot find {names[-1]}: pass --param opt=PROGRAM")
    load = f"--load-pass-plugin={plugin.absolute()}"
    return shlex.join([str(Path(program).absolute()), load])


config.name = "plumb"
config.suffixes = [".mlir"]
config.test_format = lit.formats.ShTest()
config.test_source_root = str(Path(__file__).parent)
config.substitutions.append(("%opt", opt_command(lit_config.params)))

# So that a run leaves nothing in the sources.
config.test_exec_root = tempfile.mkdtemp(prefix="plumb-lit-")
atexit.register(shutil.rmtree, config.test_exec_root, ignore_errors=True)
