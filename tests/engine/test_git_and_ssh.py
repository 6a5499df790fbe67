"""git in the container has the host's identity, an editor, and the host's ssh agent."""

import socket
import subprocess

import pytest
from support.cli import TOOLS, envforge, execute, write
from support.dev_container import stopping_afterwards, wait_until

NAME = 'Zoë "Z" O\'Neil \\ $HOME'
# The server runs in the container, on its loopback address, and knows only the public key.
PUSH = """
cd "$(mktemp -d)"; mkdir -p /run/sshd; ssh-keygen -q -t ed25519 -N '' -f host
/usr/sbin/sshd -f /dev/null -h "$PWD/host" -o ListenAddress=127.0.0.1:$0 -o PidFile="$PWD/pid" \
    -o StrictModes=no -o AuthorizedKeysFile=/workspace/key.pub -o UsePAM=yes
trap 'kill $(cat pid)' EXIT
git init -q --bare remote; git init -q local; git -C local commit -q --allow-empty -m First
export GIT_SSH_COMMAND="ssh -o BatchMode=yes -o StrictHostKeyChecking=no -o UserKnownHostsFile=/dev/null"
git -C local push -q --receive-pack="$(command -v git) receive-pack" \
    "ssh://127.0.0.1:$0$PWD/remote" HEAD:refs/heads/pushed
git -C remote log --format='%an <%ae>' pushed
! grep -rls 'BEGIN OPENSSH PRIVATE KEY' ~ /workspace /tmp/envforge-*
"""


@pytest.fixture
def agent(tmp_path_factory, workspace):
    folder = tmp_path_factory.mktemp("ssh")
    execute(TOOLS / "bin/ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", folder / "key").ok()
    write("key.pub", (folder / "key.pub").read_text())
    variables = {"SSH_AUTH_SOCK": str(folder / "agent")}
    with subprocess.Popen(
        [TOOLS / "bin/ssh-agent", "-D", "-a", folder / "agent"], stdout=subprocess.PIPE
    ) as process:
        wait_until((folder / "agent").exists)
        execute(TOOLS / "bin/ssh-add", folder / "key", env=variables).ok()
        yield variables
        process.terminate()


@pytest.mark.slow
def test_a_commit_has_the_hosts_identity_and_a_push_uses_the_hosts_agent(plain, workspace, agent, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as probe:  # the container may be on the host's network
        free_port = probe.getsockname()[1]
    extra = "packages: {apt: [openssh-server]}\ncontainer: {compose: {user: '0:0'}}"
    envforge("build", plain.variant(workspace, extra), "--no-verify").ok()
    host = {"GIT_CONFIG_GLOBAL": str(tmp_path / "gitconfig")}
    execute("git", "config", "--global", "user.name", NAME, env=host).ok()
    execute("git", "config", "--global", "user.email", "zoe@example.com", env=host).ok()
    with stopping_afterwards(workspace):
        for command in ("exec", "run"):
            push = (command, "--", "bash", "-ec", PUSH, free_port)
            assert envforge(*push, env=host | agent).ok().out == f"{NAME} <zoe@example.com>\n"
            envforge(*push, env=host | {"SSH_AUTH_SOCK": ""}).fails(128, "Permission denied")


def test_git_has_an_editor_and_a_repositorys_own_identity_wins(plain, tmp_path):
    host = {
        "GIT_CONFIG_GLOBAL": str(write(tmp_path / "gitconfig", "[user]\nname = Host\nemail = a@example.com"))
    }
    script = """cd /tmp; git init -q own; cd own; git config user.name
        git config user.name Own; git config user.name; "$(git var GIT_EDITOR)" --version"""
    assert plain.run("bash", "-ec", script, env=host).ok().out.split()[:4] == ["Host", "Own", "GNU", "nano,"]
