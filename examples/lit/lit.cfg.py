# A small suite that is set up as LLVM's is: -Dopt=COMMAND takes the place of opt.
import os
import shutil

import lit.formats

config.name = "example"
config.test_format = lit.formats.ShTest()
config.suffixes = [".ll"]
config.test_source_root = os.path.dirname(__file__)
config.test_exec_root = os.path.abspath("lit-output")

tools = os.path.dirname(os.path.realpath(shutil.which("opt-22")))
config.environment["PATH"] = tools + os.pathsep + config.environment["PATH"]
config.substitutions.append((r"(?<![-./\w])opt(?![-./\w])", lit_config.params.get("opt", "opt")))
