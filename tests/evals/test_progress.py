from jupyter_client.manager import run_kernel

CELL = """
from switchboard.evals.progress import progress_bar
with progress_bar("demo", 2) as advance:
    advance()
    advance()
"""


def test_a_notebook_shows_the_bar_only_while_someone_is_watching():
    def outputs(kernel, watched):
        messages = []
        kernel.execute_interactive(CELL, allow_stdin=watched, output_hook=messages.append, timeout=120)
        shown = [message for message in messages if message["msg_type"] not in ("status", "execute_input")]
        return [message["content"]["data"]["text/plain"] for message in shown]

    with run_kernel() as kernel:
        assert outputs(kernel, watched=False) == []
        assert [text[-6:] for text in outputs(kernel, watched=True)] == ["0 of 2", "1 of 2", "2 of 2", ""]
