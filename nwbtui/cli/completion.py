"""The `completion` command, and what click's own scripts need to complete FIELD=VALUE."""

import click
from click import shell_completion

from nwbtui.cli import options, output


class _Bash(shell_completion.BashComplete):
    # No space after "species=".
    source_template = shell_completion.BashComplete.source_template.replace(
        "    return 0\n", "    [[ ${COMPREPLY[0]-} == *= ]] && compopt -o nospace\n    return 0\n"
    )

    def get_completion_args(self) -> tuple[list[str], str]:
        """Bash cuts age=P60 into three words, and the last two would be taken for arguments."""
        before, incomplete = super().get_completion_args()
        words: list[str] = []
        for word in [*before, incomplete]:
            if words and (word == "=" or (word and words[-1].endswith("="))):
                words[-1] += word
            else:
                words.append(word)
        return words[:-1], words[-1]


class _Zsh(shell_completion.ZshComplete):
    # No space after "species=".
    source_template = shell_completion.ZshComplete.source_template.replace(
        "compadd -U", 'compadd -S "${${completions[1]:#*=}:+ }" -U'
    )


SHELLS = {each.name: each for each in (_Bash, _Zsh, shell_completion.FishComplete)}
for shell_class in SHELLS.values():
    shell_completion.add_completion_class(shell_class)


@click.command()
@click.argument("shell", type=click.Choice(list(SHELLS)))
@options.common
@click.pass_context
def completion(context: click.Context, shell: str, as_json: bool, no_llm: bool) -> int:
    """Print the script that makes Tab complete in a shell.

    \b
    bash, in ~/.bashrc:    eval "$(nwbtui completion bash)"
    zsh, in ~/.zshrc:      eval "$(nwbtui completion zsh)"
    fish, in config.fish:  nwbtui completion fish | source
    """
    script = SHELLS[shell](context.find_root().command, {}, "nwbtui", "_NWBTUI_COMPLETE").source()
    if as_json:
        output.emit({"script": script})
    else:
        # As bytes, since Windows would end the lines in a way that no shell reads.
        click.echo(script.encode(), nl=False)
    return 0
