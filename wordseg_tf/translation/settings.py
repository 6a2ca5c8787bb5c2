"""The settings of the translator and of its data. Importing them is cheap."""

from dataclasses import dataclass
from typing import Annotated

from wordseg_tf.corpus.files import FileSettings
from wordseg_tf.corpus.text_files import Encoding
from wordseg_tf.options import Option
from wordseg_tf.training.settings import (
    EmbeddingSize,
    ExampleSettings,
    KeepProb,
    Patience,
    RnnSize,
    SupervisedSettings,
    TextTestSettings,
)

LONGEST = 200  # characters on either side; attention takes memory for each pair of them

PairFormat = Annotated[str | None, Option("By default csv for a .csv, and else tsv.", choices=("csv", "tsv"))]


@dataclass(frozen=True)
class PairSource(FileSettings):
    train_file: Annotated[str | None, Option("Two columns: a text and its translation.")] = None
    dataset: Annotated[
        str | None, Option("Made by rule; the default without `train_file`.", choices=("piglatin",))
    ] = None
    format: PairFormat = None
    encoding: Encoding = "utf-8"


@dataclass(frozen=True)
class TranslatorSettings(SupervisedSettings):
    inherited = ("embedding_size", "rnn_size")

    patience: Patience = 15
    embedding_size: EmbeddingSize = 32
    rnn_size: RnnSize = 64
    keep_prob: KeepProb = 0.7
    teacher_forcing: Annotated[
        float,
        Option("Share of steps that read the true character, not the model's own.", minimum=0, maximum=1),
    ] = 1.0


@dataclass(frozen=True)
class PlainSettings(TranslatorSettings):
    """Its state must hold the whole source."""

    rnn_size: RnnSize = 96
    keep_prob: KeepProb = 1.0


@dataclass(frozen=True)
class TranslatorTestSettings(TextTestSettings):
    format: PairFormat = None


ARCHITECTURES: dict[str, type[ExampleSettings]] = {
    "attention": TranslatorSettings,
    "plain": PlainSettings,
}
