"""Loaded into the pip that archscan runs, for one dry run. It does what pip has no options for."""

import json
import os
import sys
from typing import Any, Dict, List, Tuple


def refuse_builds(event: str, args: Tuple[Any, ...]) -> None:
    # pip runs every build backend in the source folder. This holds whatever its internals look like.
    if event == "subprocess.Popen" and args[2] is not None:
        raise SystemExit("archscan never builds a package from source")


def set_markers(values: Dict[str, str]) -> None:
    # --platform and --python-version choose wheels, but leave markers to this machine.
    from pip._vendor.packaging import markers

    local = markers.default_environment
    markers.default_environment = lambda: {**local(), **values}


def leave_out(names: List[str]) -> None:
    from pip._internal.req.req_install import InstallRequirement
    from pip._vendor.packaging.utils import canonicalize_name

    match = InstallRequirement.match_markers

    def match_markers(self: Any, *args: Any, **kwargs: Any) -> Any:
        return canonicalize_name(self.name or "") not in names and match(self, *args, **kwargs)

    InstallRequirement.match_markers = match_markers


def read_only_metadata() -> None:
    # Before 25.3, pip ends a dry run by downloading every wheel whose metadata it already has.
    from pip._internal.exceptions import DistributionNotFound
    from pip._internal.operations.prepare import RequirementPreparer
    from pip._internal.utils.direct_url_helpers import direct_url_from_link

    prepare = RequirementPreparer.prepare_linked_requirement

    def prepare_linked_requirement(self: Any, req: Any, *args: Any, **kwargs: Any) -> Any:
        if not req.link.is_wheel:
            raise DistributionNotFound(f"No matching distribution found for {req.name}: it is source code")
        dist = prepare(self, req, *args, **kwargs)
        if req.needs_more_preparation and req.download_info is None:
            req.download_info = direct_url_from_link(req.link, req.source_dir)
            req.get_dist = lambda: dist
            req.needs_more_preparation = False
        return dist

    RequirementPreparer.prepare_linked_requirement = prepare_linked_requirement


def main() -> None:
    here = os.path.dirname(__file__)
    with open(os.path.join(here, "settings.json"), encoding="utf-8") as file:
        settings = json.load(file)

    # This file hides the site's own, which may set up certificates or proxies.
    sys.path[:] = [path for path in sys.path if path != here]
    this = sys.modules.pop(__name__)
    try:
        import sitecustomize  # noqa: F401
    except ImportError:
        sys.modules[__name__] = this

    if hasattr(sys, "addaudithook"):
        sys.addaudithook(refuse_builds)
    set_markers(settings["markers"])
    import pip._internal.commands.install  # noqa: F401  (pip's modules import each other in a circle)

    leave_out(settings["without"] or [])
    read_only_metadata()


try:
    main()
except (ImportError, AttributeError):
    pass  # Another program, or a pip with other internals. archscan checks the report for what it needs.
