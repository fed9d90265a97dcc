"""Runs a step of project.yml: `python -m spacy_eventdet.step MODULE_OR_SCRIPT ARGUMENTS`.

Paths there are in quotes, as they may hold spaces. On Windows, spaCy leaves the quotes on.
"""

import os
import re
import runpy
import sys

if __name__ == "__main__":
    sys.argv = [re.sub(r"^'(.*)'$", r"\1", argument) for argument in sys.argv[1:]]
    if sys.argv[0].endswith(".py"):
        sys.path.insert(0, os.path.dirname(sys.argv[0]))
        runpy.run_path(sys.argv[0], run_name="__main__")
    else:
        runpy.run_module(sys.argv[0], run_name="__main__", alter_sys=True)
