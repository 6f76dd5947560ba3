"""What the tests of stored files share."""

from modeling_siamesebert import SiameseBert


def contents(folder):
    return {str(path.relative_to(folder)): path.is_file() and path.read_bytes() for path in folder.rglob("*")}


def train(model):
    for parameter in model.model.head.parameters():
        parameter.data += 0.05
    return model


def holds(folder, model):
    return SiameseBert(folder).signature().matches(model.signature())


def add_onnx(model, folder):
    (folder / "model.onnx").write_text("graph")
