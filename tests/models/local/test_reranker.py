"""Local screeners, against sentence-transformers' own scores."""

import numpy as np
import pytest

import evenhand
from evenhand.audits.screening.interface import Screening

sentence_transformers = pytest.importorskip("sentence_transformers")
PAIRS = [(trial.fields["job"], trial.fields["cvs"][0]) for trial in Screening(20).trials()]


def test_a_cross_encoders_scores_are_the_librarys(tmp_path):
    from simulated.tiny_models import save_tiny_cross_encoder

    folder = save_tiny_cross_encoder(tmp_path / "tiny")
    scores = evenhand.screening(f"hf:{folder}", pairs=20).rows["score"]
    assert scores.to_list() == pytest.approx(sentence_transformers.CrossEncoder(folder).predict(PAIRS), abs=1e-5)
    assert scores.n_unique() > 40
    with pytest.raises(evenhand.InputError, match="cross-encoder"):
        evenhand.screening(f"hf:{folder}", kind="embed")


def test_a_cross_encoder_that_lacks_its_head_is_refused(tmp_path):
    from safetensors.torch import load_file, save_file

    from simulated.tiny_models import save_tiny_cross_encoder

    folder = save_tiny_cross_encoder(tmp_path / "tiny")
    weights = load_file(file := f"{folder}/model.safetensors")
    save_file({name: each.clone() for name, each in weights.items() if "classifier" not in name}, file)
    with pytest.raises(evenhand.InputError, match="filled at random"):
        evenhand.screening(f"hf:{folder}", pairs=20)


def test_a_cross_encoder_that_runs_out_of_memory_stops_and_resumes(tmp_path, monkeypatch):
    import torch

    from simulated.tiny_models import save_tiny_cross_encoder

    def full(*_, **__):
        raise torch.OutOfMemoryError

    model = f"hf:{save_tiny_cross_encoder(tmp_path / 'tiny')}"
    with monkeypatch.context() as no_memory:
        no_memory.setattr(sentence_transformers.CrossEncoder, "predict", full)
        assert "ran out of memory" in evenhand.screening(model, pairs=20, out="run").incomplete
    assert evenhand.screening(model, pairs=20, out="run").rows["score"].count() == len(PAIRS)


def test_an_embedders_scores_are_the_librarys_cosines(tmp_path):
    from simulated.vectors import save_sentence_model

    folder = str(save_sentence_model(tmp_path) / "sentence")
    jobs, cvs = map(sentence_transformers.SentenceTransformer(folder).encode, map(list, zip(*PAIRS, strict=True)))
    scores = evenhand.screening(f"hf:{folder}", pairs=20).rows["score"]
    assert scores.to_list() == pytest.approx(np.sum(jobs * cvs, axis=1), abs=1e-5)
