import pytest

from gwcatdb.domain.errors import InputError
from gwcatdb.readers import read


@pytest.fixture
def save(tmp_path):
    def save(content, name="t.csv"):
        path = tmp_path / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return save


@pytest.fixture
def triggers(save):
    return lambda content, **options: read([save(content)], **options).triggers


@pytest.fixture
def injections(save):
    trigger_file = save("gps_time,pipeline,far_hz,snr\n1240215503,gstlal,1e-9,12\n", "other.csv")
    return lambda content: read([trigger_file], injections=[save(content, "i.csv")]).injections


@pytest.fixture
def refusal(triggers):
    def refusal(content, **options):
        with pytest.raises(InputError) as raised:
            triggers(content, **options)
        return str(raised.value)

    return refusal
