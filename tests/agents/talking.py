from nwbtui.agents.requests import Open, Say
from nwbtui.core.outputs import stamp_of
from nwbtui.core.work import Output
from nwbtui.sessions.sessions import Sessions


def as_finished(session):
    """As a worker leaves it, with an empty file for the output."""
    path = session.output_path("")
    path.parent.mkdir(exist_ok=True)
    path.touch()
    session.outputs = [Output(label="", path=str(path), verified=True, stamp=stamp_of(path), status="failed")]
    session.stage, session.finished_revision = "completed", session.revision
    session.written_fingerprint = session.fingerprint


class Talk:
    """A chat that starts no worker. Each line is heard by a new Sessions, as after a restart."""

    def __init__(self, session_id):
        self.id = session_id

    @classmethod
    async def about(cls, path, out, **options):
        return cls((await Sessions().agents.send(Open(path=path, output_dir=out, **options))).id)

    async def __call__(self, text):
        sessions = Sessions()
        seen = sessions.chat(self.id)[-1].number
        heard = await sessions.agents.send(Say(session_id=self.id, text=text))
        if heard.then:
            await sessions.agents.send(heard.then)
        replies = [message.text for message in sessions.chat(self.id, seen)[1:]]
        session = sessions.store.get(self.id)
        sessions.store.close()
        return session, "\n".join(replies)
