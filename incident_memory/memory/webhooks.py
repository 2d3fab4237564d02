from incident_memory.memory.subject import Subject


class Webhooks(Subject):
    pass
