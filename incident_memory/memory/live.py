from incident_memory.memory.subject import Subject


class Live(Subject):
    pass
