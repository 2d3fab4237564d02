from incident_memory.memory.subject import Subject


class Postmortems(Subject):
    pass
