"""The commands that are known to be slow, as data."""

from msgspec import Struct

BUILDS = "builds or tests, which can take minutes"
WAITS = "waits for a CI run"
SERVES = "is a server, which never ends"
FOLLOWS = "follows or repeats its output, and never ends"
LISTED = "is listed in slow_commands.add"


class Rule(Struct, frozen=True):
    """`words` are the program and what follows it, flags aside: "a|b" is either, and "-" the end.
    It needs one of the flags in `needs`, if there are any, and none of those in `unless`."""

    words: str
    reason: str
    needs: str = ""
    unless: str = ""


RULES = (
    Rule("cargo build|b|test|t|clippy|nextest|bench", BUILDS),
    Rule("swift build|test", BUILDS),
    Rule(
        "xcodebuild",
        BUILDS,
        unless="-list -showsdks -version -help -usage -showBuildSettings -showdestinations",
    ),
    Rule("gh run watch", WAITS),
    Rule("gh pr checks", WAITS, needs="--watch"),
    Rule("npm|pnpm|yarn|bun run dev|start|serve|watch|preview", SERVES),
    Rule("npm|pnpm|yarn|bun dev|start", SERVES),
    Rule("vite -|dev|serve|preview", SERVES),
    Rule("next|nuxt|astro|wrangler dev|start", SERVES),
    Rule("fastapi dev|run", SERVES),
    Rule("netlify|vercel|remix|nuxi|vitepress dev", SERVES),
    Rule("gatsby develop|serve", SERVES),
    Rule("expo|react-scripts|docusaurus start", SERVES),
    Rule("webpack|ng|mkdocs|jekyll|hugo serve|server", SERVES),
    Rule("http.server|uvicorn|nodemon|hypercorn|webpack-dev-server|http-server", SERVES),
    Rule("gunicorn", SERVES, unless="-D --daemon --check-config --print-config"),
    Rule("streamlit run", SERVES),
    Rule("jupyter lab|notebook -", SERVES),
    Rule("php artisan serve", SERVES),
    Rule("php", SERVES, needs="-S"),
    Rule("mix phx.server", SERVES),
    Rule("manage.py runserver", SERVES),
    Rule("flask run", SERVES),
    Rule("rails server|s", SERVES),
    Rule("docker|podman compose up", SERVES, unless="-d --detach --wait"),
    Rule("docker-compose up", SERVES, unless="-d --detach --wait"),
    Rule("docker|podman compose logs", FOLLOWS, needs="-f --follow"),
    Rule("docker|podman|docker-compose|kubectl logs", FOLLOWS, needs="-f --follow"),
    Rule("journalctl", FOLLOWS, needs="-f --follow"),
    Rule("tail", FOLLOWS, needs="-f -F --follow", unless="--pid"),
    Rule("tsc", FOLLOWS, needs="-w --watch"),
    Rule("jest|vitest|mocha|webpack|rollup|esbuild", FOLLOWS, needs="--watch --watchAll"),
    Rule("cargo|dotnet|tsx|vitest watch", FOLLOWS),
    Rule("watch|watchexec", FOLLOWS),
)

# What runs a project's script by its name, each with the word that may come before that name.
SCRIPT_RUNNERS = {
    **dict.fromkeys(("npm", "pnpm", "yarn", "bun", "turbo", "composer"), "run"),
    **dict.fromkeys(("make", "just"), ""),
    "deno": "task",
}
# The file of a script that is named for "dev" has one of these in its path. "dev" itself would make
# every command with a /dev/null wait to be judged.
DEV_FILES = ("dev.sh", "dev-", "dev_", "./dev", "bin/dev", "script/dev", "scripts/dev")
# With one of these in its name, a script for "dev" does something that ends, as `build:dev` does.
ENDING_WORDS = frozenset(
    """build bundle check ci clean compile config db deploy deps destroy down env fix fmt format
    generate image init install kill lint migrate migration pack prepare publish push release
    requirements reset seed setup status stop sync test tools typecheck update""".split()
)
# A command with one of these may turn out slow while a session runs. It is judged before it begins,
# since Claude takes seconds to move one that has begun.
OFTEN_SLOW = tuple("test build install python gradle mvn bazel tox rspec sleep .sh".split())
PREPARES = ("cd", "pushd", "export", "set", "source", ".", "echo")  # for the command that matters
INFORMS = ("--help", "--version")

# Programs that run the rest of their line, each with the number of its own words that come first.
WRAPPERS = {
    **dict.fromkeys(
        "env sudo doas time nice ionice exec command stdbuf caffeinate xcrun".split(), 0
    ),
    **dict.fromkeys("npx bunx pnpx uvx python python3".split(), 0),
    **dict.fromkeys(("timeout", "gtimeout"), 1),
}
RUNNERS = {
    "uv run",
    "poetry run",
    "pipenv run",
    "bundle exec",
    "npm exec",
    "pnpm exec",
    "pnpm dlx",
    "yarn dlx",
}
SHELLS = {"sh", "bash", "zsh", "dash", "ksh"}

# Flags whose value is a word of its own, which would otherwise pass for a subcommand.
VALUE_FLAGS = {
    "env": "-u -C --unset --chdir",
    "sudo": "-u -g -C -D -p",
    "doas": "-u",
    "nice": "-n",
    "ionice": "-c -n",
    "time": "-f -o",
    "timeout": "-s -k --signal --kill-after",
    "gtimeout": "-s -k --signal --kill-after",
    "stdbuf": "-i -o -e",
    "xcrun": "--sdk",
    "npx": "-p --package",
    "python": "-X -W",
    "python3": "-X -W",
    "uv": "--with --python --project --directory",
    "cargo": "-C -Z --color --config --manifest-path",
    "gh": "-R --repo",
    "npm": "--prefix -w --workspace",
    "pnpm": "--filter -F -C --dir",
    "yarn": "--cwd",
    "bun": "--cwd --filter",
    "vite": "--port --config -c --mode -m --host",
    "make": "-C -f --directory --file",
    "just": "-f -d --justfile",
    "turbo": "--filter -F",
    "flask": "--app",
    "kubectl": "-n --namespace --context",
    "docker": "-f --file -p --project-name --profile --env-file --context",
    "podman": "-f --file -p --project-name",
    "docker-compose": "-f --file -p --project-name --profile --env-file",
}
