from incident_memory.memory.subject import Subject


class Imports(Subject):
    pass
