from nwbtui.agents.messages import Open, Say
from nwbtui.sessions.sessions import Sessions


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
