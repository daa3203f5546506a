"""The demo's KIE run: a tiny LayoutLM, trained on the spot on drawn forms, and really explained."""

from collections import Counter
from collections.abc import Sequence

import torch
from transformers import BertTokenizer, LayoutLMConfig, LayoutLMForTokenClassification

from annotator.core.home import Home
from annotator.demo.forms import draw_form
from annotator.jobs.foreground import run_job
from annotator.kie.checkpoints import store_checkpoints
from annotator.kie.operations import register, start_explaining
from annotator.kie.stored import TaggerSource
from annotator.studies.tables import Study
from xai_core.kie.options import METHODS, Recipe, available_levels
from xai_core.kie.pages import Gold, Page, Truth
from xai_core.kie.prior import mean_places
from xai_core.kie.taggers import Tagger, bio_labels
from xai_core.kie.training import fine_tune

# Far from the seeds of the forms that are shown. With many more forms the model is nearly always
# right, and raters would have no errors to catch.
_TRAINING_SEEDS = range(10_000, 10_032)
_RECIPE = Recipe(epochs=10, learning_rate=0.01, seed=1)


def build_layout_run(home: Home, study_id: int) -> int:
    """Explain the pages that have gold in the annotation study. Returns the run's id."""
    examples = training_examples()
    tagger = untrained_tagger(examples)
    fine_tune(tagger, examples, recipe=_RECIPE)
    with home.scratch.subfolder() as folder:
        tagger.save(folder / str(_RECIPE.seed))
        file = store_checkpoints(home, folder)
    source = TaggerSource(
        base="LayoutLM, 2 layers, 32 wide",
        seeds=[_RECIPE.seed],
        fields=tagger.fields,
        places=mean_places(examples),
        trained_on=[f"form:{seed}" for seed in _TRAINING_SEEDS],
    )
    choices = {
        "methods": [method for method in METHODS if method != "rollout_first"],
        "levels": [level for level in available_levels() if level != "subword"],
        "rivals": True,
        # Each rival adds a backward pass to every step.
        "steps": 8,
    }
    with home.session("demo") as session:
        model = register(session, "Tiny LayoutLM", file, source)
        study = session.get_one(Study, study_id)
        run = start_explaining(session, model, study, name="Dispatch fields", choices=choices)
        session.commit()
    assert run.job is not None
    run_job(home, run.job)
    return run.id


def training_examples() -> list[tuple[Page, Truth]]:
    return [_example(seed) for seed in _TRAINING_SEEDS]


def _example(seed: int) -> tuple[Page, Truth]:
    form = draw_form(seed, image=False)
    page = Page([word.text for word in form.words], [word.box for word in form.words], form.size)
    return page, {name: Gold(label.spans, label.secondary) for name, label in form.answers.items()}


def untrained_tagger(examples: Sequence[tuple[Page, Truth]]) -> Tagger:
    """Its tokenizer knows the words that recur, and spells the others letter by letter."""
    counts = Counter(word for page, _truth in examples for word in page.words)
    letters = sorted(set("".join(counts)))
    pieces = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *letters]
    pieces += [f"##{letter}" for letter in letters]
    pieces += [word for word, count in counts.items() if count > 1 and len(word) > 1]
    vocab = {piece: index for index, piece in enumerate(pieces)}
    config = LayoutLMConfig(
        vocab_size=len(vocab),
        hidden_size=32,
        num_hidden_layers=2,
        num_attention_heads=2,
        intermediate_size=64,
        attention_probs_dropout_prob=0.0,
        initializer_range=0.1,
        id2label=bio_labels(list(examples[0][1])),
    )
    torch.manual_seed(_RECIPE.seed)
    model = LayoutLMForTokenClassification(config)
    _smooth_positions(model.layoutlm.embeddings)
    return Tagger(model, BertTokenizer(vocab=vocab, do_lower_case=False))


@torch.no_grad()
def _smooth_positions(embeddings: torch.nn.Module) -> None:
    """Start near places alike, which a few forms are too few to teach."""
    for prefix, reach in {"x_": 60, "y_": 20, "h_": 10, "w_": 50, "": 3}.items():
        table = embeddings.get_parameter(f"{prefix}position_embeddings.weight")
        places, width = table.shape
        angles = torch.arange(places)[:, None] * torch.randn(width) / reach
        table.copy_(0.1 * torch.sin(angles + 2 * torch.pi * torch.rand(width)))
