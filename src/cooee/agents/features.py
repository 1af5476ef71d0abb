"""What cooee does for an agent. Each has all of these, unless its `Description` says otherwise."""

FEATURES = {
    "turns": "State, turns and `send`",
    "permissions": "Permissions, with the whole command",
    "diffs": "An edit's diff",
    "reasons": "Denying with a reason",
    "questions": "Questions",
    "next_steps": "Next steps",
    "rules": "Rules",
    "interrupt": "Interrupt",
    "images": "Images",
    "slow_commands": "Slow commands move",
    "steps": "Steps",
    "usage": "Usage",
    "failures": "Failures are retried",
    "resume": "Resume after a stop or a crash",
    "hibernation": "Hibernation",
    "adopt": "Adopt",
    "one_writer": "One writer",
    "left_key": "← opens the view",
}
