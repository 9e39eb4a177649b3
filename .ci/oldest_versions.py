"""Print pip constraints for the oldest versions that pyproject.toml allows."""

import tomllib
from pathlib import Path

project = tomllib.loads(Path("pyproject.toml").read_text("utf-8"))["project"]
extras = project["optional-dependencies"]
for requirement in project["dependencies"] + extras["plot"] + extras["datasets"]:
    name, version = requirement.split(">=")
    print(f"{name}=={version}.*")
