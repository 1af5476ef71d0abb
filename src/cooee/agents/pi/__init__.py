"""pi, through our extension and OSC 7501."""

from cooee.agents.description import Description

AGENT = Description(
    "pi",
    "pi.adapter:Pi",
    title="pi",
    programs="pi",
    package="@earendil-works/pi-coding-agent",
    tested="1.10.0",
    direct_flags="-p --print -v --version -h --help --list-models --export",
    direct_subcommands="install remove uninstall update list config auth mcp",
    set_up="add ←, /bg and the writer lock to every pi",
    context_command="pi-context",
    borrowed_settings="pi.roost:read",
    shared_folder="pi.installing:shared_name",
    model_flag="--model",
    limits={
        "permissions": "pi asks before nothing; the dialogs of an extension that does are asks",
        "one_writer": "It needs `cooee setup pi` to see a pi that is started without cooee",
    },
)
