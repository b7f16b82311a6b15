"""A scripted project is driven in this process. Its labels are scripted, not a model's."""

import textwrap

from pytest_activitylabels import Reply, run_sweep

from .project import Project, cli_in_process
from .server import clean_label

MODELS = {}
"""Each project is kept here by its folder, for its conftest to find."""

_CONFTEST = """
from pathlib import Path

from tests.support.scripted import MODELS

def pytest_activitylabels_model(model_id):
    return MODELS[Path(__file__).parent].model(model_id)
"""


class ScriptedProject(Project):
    """`respond` takes a Request, and gives a label, a Reply, or None for a clean label. It may raise."""

    cli = staticmethod(cli_in_process)

    def __init__(self, root):
        super().__init__(root)
        self.respond = lambda request: None
        self.responders = {}
        """A function here answers for its model id, in place of `respond`."""
        self.version = "1"
        self.asked = []
        MODELS[root] = self
        self.conftest()

    def conftest(self, more=""):
        self.write("conftest.py", _CONFTEST + textwrap.dedent(more))

    def model(self, model_id):
        async def answer(request):
            self.asked.append(request)
            reply = self.responders.get(model_id, self.respond)(request)
            return (
                reply if isinstance(reply, Reply) else Reply(clean_label(request) if reply is None else reply, 100, 10)
            )

        answer.version = self.version
        return answer

    def sweep(self, **options):
        """Call `run_sweep` with these options. `asked` then holds this sweep's requests."""
        self.asked.clear()
        return run_sweep("corpus", **options)
