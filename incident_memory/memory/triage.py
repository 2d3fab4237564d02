from incident_memory.memory.subject import Subject


class Triage(Subject):
    pass
