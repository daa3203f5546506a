"""Fine-tuning a layout model on pages with gold or weak labels."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from math import ceil, isfinite
from random import Random

import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from xai_core.errors import XaiError
from xai_core.kie.kernels import onednn_linears
from xai_core.kie.options import Recipe
from xai_core.kie.pages import Page, Truth, check_truth, joined, lying_under
from xai_core.kie.taggers import Tagger
from xai_core.kie.tags import Tag
from xai_core.kie.windows import Window, windows_of
from xai_core.language import gettext as _

_Lesson = tuple[Tensor, Tensor, Tensor | None, Tensor]
_TOKENS_AT_ONCE = 2048
_ILLEGIBLE_SHARE = 1 / 3


def fine_tune(
    tagger: Tagger,
    examples: Iterable[tuple[Page, Truth]],
    *,
    recipe: Recipe | None = None,
    progress: Callable[[int, int], None] | None = None,
) -> list[float]:
    """Train the model in place with AdamW, and return each epoch's mean loss.

    `progress` is told the steps done and the steps in all. The model needs B- and I- labels for
    its fields, as `load_tagger(..., fields=...)` gives it.
    """
    recipe = recipe or Recipe()
    lessons = _lessons(tagger, examples)
    each_epoch = ceil(len(lessons) / recipe.batch_size)
    total = recipe.epochs * each_epoch
    optimiser = torch.optim.AdamW(tagger.model.parameters(), recipe.learning_rate, fused=True)
    warm_up = max(1, total // 10)
    schedule = torch.optim.lr_scheduler.LambdaLR(
        optimiser, lambda step: min((step + 1) / warm_up, (total - step) / max(1, total - warm_up))
    )
    torch.manual_seed(recipe.seed)
    order = Random(recipe.seed)
    losses = [0.0] * recipe.epochs
    tagger.model.train()
    with onednn_linears(tagger.model):
        for step in range(total):
            epoch, batch = divmod(step, each_epoch)
            if batch == 0:
                order.shuffle(lessons)
            start = batch * recipe.batch_size
            losses[epoch] += _learn(tagger, lessons[start : start + recipe.batch_size]) / each_epoch
            optimiser.step()
            optimiser.zero_grad()
            schedule.step()
            if progress:
                progress(step + 1, total)
    tagger.model.eval()
    return losses


def allowed_labels(tagger: Tagger, window: Window, truth: Truth) -> Tensor:
    """The labels that are right for each token, as tokens by labels.

    Where the gold is silent several are: any word may belong to an undecided field, and a
    secondary span, or a word under a drawn box, may be tagged or not.
    """
    outside = [tag.field is None or tag.field not in truth for tag in tagger.tags]
    allowed = torch.tensor(outside).repeat(len(window.ids), 1)
    known = {field: gold for field, gold in truth.items() if field in tagger.fields}
    for field, gold in known.items():
        of_field = torch.tensor([tag.field == field for tag in tagger.tags])
        under = lying_under(gold.drawn, window.page.boxes)
        allowed[window.tokens(joined([*gold.secondary, under]))] |= of_field
    for field, gold in known.items():
        for span in filter(None, gold.spans):
            tokens = window.tokens(span)
            begun = int(min(span) in window.words)
            allowed[tokens] = False
            allowed[tokens[:begun], tagger.tags.index(Tag("B", field))] = True
            allowed[tokens[begun:], tagger.tags.index(Tag("I", field))] = True
    return allowed


def _lessons(tagger: Tagger, examples: Iterable[tuple[Page, Truth]]) -> list[_Lesson]:
    """Only tensors are kept, so that pages' full images need not fit in memory together."""
    lessons = []
    labelled: set[str | None] = set()
    legible: Counter[bool] = Counter()
    for page, truth in examples:
        check_truth(page, truth)
        labelled |= {field for field in tagger.fields if field in truth and truth[field].words}
        for window in windows_of(tagger, page):
            legible.update(_legibility(tagger, window))
            allowed = allowed_labels(tagger, window, truth)
            lessons.append((window.ids, window.boxes, window.image, allowed))
    if not labelled:
        raise XaiError(
            _("No training page has a span for any field, so there is nothing to learn.")
        )
    if legible[False] > _ILLEGIBLE_SHARE * legible.total():
        raise XaiError(
            _(
                "%(name)s cannot read these pages: its tokenizer does not know the letters of "
                "%(share)d%% of their words. Choose a base model for their language.",
                name=tagger.name,
                share=round(100 * legible[False] / legible.total()),
            )
        )
    # A field that is undecided everywhere would be free to claim any word.
    taught = torch.tensor([tag.field in labelled | {None} for tag in tagger.tags])
    for *_inputs, allowed in lessons:
        allowed &= taught
    return lessons


def _legibility(tagger: Tagger, window: Window) -> Iterator[bool]:
    """For each word that has letters, whether the tokenizer knows them.

    One that does not gives its unknown token, or cuts the letters into bytes or jamo.
    """
    unknown = tagger.tokenizer.unk_token_id
    for word, subwords in zip(window.words, window.subwords, strict=True):
        text = window.page.words[word]
        if letters := sum(map(str.isalpha, text)):
            pieces = [p.id for p in subwords if any(map(str.isalpha, text[p.start : p.end]))]
            yield unknown not in pieces and len(pieces) <= letters


def _learn(tagger: Tagger, batch: Sequence[_Lesson]) -> float:
    """Accumulate the batch's gradient in pieces that fit in memory, and return its loss."""
    lengths = [len(lesson[0]) for lesson in batch]
    size = _TOKENS_AT_ONCE // max(lengths)
    total = 0.0
    for start in range(0, len(batch), size):
        loss = _summed_loss(tagger, batch[start : start + size]) / sum(lengths)
        loss.backward()
        total += loss.item()
    if not isfinite(total):
        raise XaiError(_("Training diverged. Lower the learning rate."))
    torch.nn.utils.clip_grad_norm_(tagger.model.parameters(), 1.0)
    return total


def _summed_loss(tagger: Tagger, lessons: Sequence[_Lesson]) -> Tensor:
    """Minus the log of the probability of the allowed labels. Padding allows all, so costs 0."""
    ids, boxes, images, allowed = map(list, zip(*lessons, strict=True))
    logits = tagger(
        pad_sequence(ids, batch_first=True, padding_value=tagger.tokenizer.pad_token_id),
        pad_sequence(boxes, batch_first=True),
        torch.stack(images) if tagger.image_size else None,
    ).logits
    right = pad_sequence(allowed, batch_first=True, padding_value=True).to(logits.device)
    loss: Tensor = logits.logsumexp(-1) - logits.masked_fill(~right, -torch.inf).logsumexp(-1)
    return loss.sum()
