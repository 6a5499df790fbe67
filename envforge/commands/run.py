"""`run`: a command or a shell in a new container, with the workspace mounted."""

from collections.abc import Sequence

from envforge.commands.host import as_last_built, ready_host
from envforge.commands.invocation import Invocation, git_identity
from envforge.commands.project import ResolvedProject, require_single
from envforge.commands.service import has_free_ports, prepare_service
from envforge.common.progress import Progress
from envforge.engine.base import Engine
from envforge.engine.model import Mount
from envforge.engine.session import entering, host_agent

_AGENT = "/run/envforge-ssh-agent"
_DESKTOPS_AGENT = "/run/host-services/ssh-auth.sock"


def run_command(
    resolved: ResolvedProject, command: Sequence[str], progress: Progress, *, asan: bool = False
) -> int:
    """Returns the command's exit status."""
    engine = ready_host(resolved)
    plan = require_single(resolved.for_engine(engine))
    project = plan.project
    image, machine, _ = as_last_built(resolved, plan, engine, progress)
    service = prepare_service(project, image.name, machine, engine)
    invocation = Invocation(project.path, project.variant, command, asan)
    variables, mounts = git_identity(project.workspace), []
    if (agent := _mountable_agent(engine)) and "SSH_AUTH_SOCK" not in service.environment:
        variables["SSH_AUTH_SOCK"] = _AGENT
        mounts.append(Mount(_AGENT, agent))
    status = engine.runner.run_service(
        service,
        entering(invocation.words),
        workdir=invocation.workdir,
        publish_ports=has_free_ports(service, progress),
        variables=variables,
        mounts=mounts,
    )
    if status:
        engine.require_answer()
    if note := invocation.crash_note(status):
        progress.note(note)
    return status


def _mountable_agent(engine: Engine) -> str | None:
    agent = host_agent()
    # The snap has a /tmp of its own, and a colon would end the path.
    if not agent or engine.is_remote or engine.is_snap or ":" in agent:
        return None
    return _DESKTOPS_AGENT if engine.is_desktop else agent
