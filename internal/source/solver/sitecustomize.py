"""Loaded into the pip that archscan runs, for one dry run. It does what pip has no options for."""

import json
import os
import sys
from typing import Any, Dict, List, Tuple
from urllib.parse import urlsplit


def refuse_builds(event: str, args: Tuple[Any, ...]) -> None:
    # pip runs every build backend in the source folder. This holds whatever its internals look like.
    if event == "subprocess.Popen" and args[2] is not None:
        raise SystemExit("archscan never builds a package from source")


def set_markers(values: Dict[str, str]) -> None:
    # --platform and --python-version choose wheels, but leave markers to this machine.
    from pip._vendor.packaging import markers

    local = markers.default_environment
    markers.default_environment = lambda: {**local(), **values}


def leave_out(names: List[str], installed: Dict[str, str]) -> None:
    from pip._internal.req.req_install import InstallRequirement
    from pip._vendor.packaging.utils import canonicalize_name

    match = InstallRequirement.match_markers

    def match_markers(self: Any, *args: Any, **kwargs: Any) -> Any:
        name = canonicalize_name(self.name or "")
        if name in installed and not self.link and self.specifier.contains(installed[name], prereleases=True):
            return False
        return name not in names and match(self, *args, **kwargs)

    InstallRequirement.match_markers = match_markers


def pin_indexes(pinned: Dict[str, str]) -> None:
    # uv and Poetry can tie a package to one index.
    from pip._internal.models.search_scope import SearchScope
    from pip._vendor.packaging.utils import canonicalize_name

    locations = SearchScope.get_index_urls_locations

    def get_index_urls_locations(self: Any, project_name: str) -> Any:
        name = canonicalize_name(project_name)
        return [f"{pinned[name].rstrip('/')}/{name}/"] if name in pinned else locations(self, project_name)

    SearchScope.get_index_urls_locations = get_index_urls_locations


def prefer_indexes(first: List[str]) -> None:
    # uv takes a package from the first index that has it. pip takes the newest of all.
    from pip._internal.index.package_finder import PackageFinder

    def place(address: Any) -> str:
        parts = urlsplit(str(getattr(address, "url", address)))
        return f"{parts.hostname}:{parts.port}{parts.path.rstrip('/')}/"

    find = PackageFinder.find_all_candidates

    def find_all_candidates(self: Any, project_name: str) -> Any:
        found = find(self, project_name)
        for index in first:
            there = [candidate for candidate in found if place(candidate.link.comes_from).startswith(place(index))]
            if there:
                return there
        return found

    PackageFinder.find_all_candidates = find_all_candidates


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


def see_source() -> None:
    # Only this file lifts --only-binary, so that a pip which has not loaded it never meets a source release.
    from pip._internal.models.format_control import FormatControl

    FormatControl.get_allowed_formats = lambda self, name: frozenset({"binary", "source"})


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

    leave_out(settings["without"] or [], settings["installed"] or {})
    read_only_metadata()
    if settings["pinned"]:
        pin_indexes(settings["pinned"])
    if settings["first"]:
        prefer_indexes(settings["first"])
    if settings["sees_source"]:
        see_source()


try:
    main()
except (ImportError, AttributeError):
    # Another program, or a pip with other internals. archscan checks the report for what it needs.
    open(os.path.join(os.path.dirname(__file__), "unsupported"), "w").close()
