"""Settings of the search."""

from pydantic import BaseModel, Field

from incident_memory.model.base import Value

ENGLISH_MODEL = "Xenova/all-MiniLM-L6-v2"
NO_MODEL = "off"


class ClassicWeights(Value):
    text_similarity: float = Field(0.40, ge=0)
    service_match: float = Field(0.20, ge=0)
    error_signature_match: float = Field(0.20, ge=0)
    severity_match: float = Field(0.10, ge=0)
    recency: float = Field(0.10, ge=0)


class SearchSettings(BaseModel):
    embedding_model: str = Field(
        ENGLISH_MODEL,
        description=f"A Hugging Face model name, a local folder, or `{NO_MODEL}` for lexical search only.",
    )
    model_wait_seconds: float = Field(
        60, ge=0, description="How long an import or a server's start waits for the model's first download."
    )
    classic_weights: ClassicWeights = Field(
        ClassicWeights(), description='The five weights of the classic profile, such as `{"recency": 0}`.'
    )
