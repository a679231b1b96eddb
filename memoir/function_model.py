"""A model that is a function of the caller's, for programs that have a client already."""

from collections.abc import Callable
from dataclasses import dataclass
from inspect import iscoroutinefunction

from memoir.errors import InvalidInput, ModelError
from memoir.llm import Completion, Model
from memoir.text.secrets import mask
from memoir.text.sentences import shorten

ModelFunction = Callable[[list[dict[str, str]]], str]


@dataclass(frozen=True, kw_only=True)
class FunctionModel(Model):
    function: ModelFunction

    def check(self) -> None:
        """A function needs no key or program of memoir's."""

    def complete(self, messages: list[dict[str, str]], max_tokens: int) -> Completion:
        try:
            text: object = self.function([dict(message) for message in messages])
        except ModelError:
            raise
        except Exception as error:  # whatever the caller's client raises
            cause = shorten(mask(str(error)), 240)
            raise ModelError(f"{self.name}: the call failed ({type(error).__name__}: {cause})") from error
        if not isinstance(text, str):
            raise ModelError(f"{self.name} must return the reply's text, not {type(text).__name__}")
        return Completion(text)


def model_from(function: ModelFunction) -> FunctionModel:
    if iscoroutinefunction(function):
        raise InvalidInput("the model must be an ordinary function; wrap it with asyncio.run_coroutine_threadsafe")
    name = getattr(function, "__name__", type(function).__name__).strip("<>")
    return FunctionModel(f"function/{name}", function=function)
