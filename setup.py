"""Maps the top-level asset folders into the wheel, beside the packages that are discovered."""

from setuptools import find_packages, setup

ASSETS = {f"annotator.{name}": name for name in ("migrations", "static", "templates")}

setup(
    packages=[*find_packages(include=["annotator*", "assessment*", "xai_core*"]), *ASSETS],
    package_dir=ASSETS,
    package_data={"": ["**/*"]},
    exclude_package_data={"": ["*.pyc"]},
)
