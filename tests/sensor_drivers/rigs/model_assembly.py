"""Builds a pose model for the tests out of Google's `@mediapipe/pose` npm archive.

The archive has the two networks but not the metadata that MediaPipe's Python API asks for.
"""

import sys
import tarfile
import zipfile

import flatbuffers
import numpy as np
from mediapipe.tasks.metadata import metadata_schema_py_generated as metadata
from mediapipe.tasks.metadata import schema_py_generated as tflite

# The name in the model: the name in the archive, and the mean and scale of the input pixels.
NETWORKS = {
    "pose_detector.tflite": ("pose_solution_packed_assets.data", 127.5, 127.5),
    "pose_landmarks_detector.tflite": ("pose_landmark_full.tflite", 0.0, 255.0),
}


def table(kind, **fields):
    made = kind()
    vars(made).update(fields)
    return made


def packed(root, identifier):
    builder = flatbuffers.Builder()
    builder.Finish(root.Pack(builder), identifier)
    return bytes(builder.Output())


def with_normalisation(network, mean, scale):
    model = tflite.ModelT.InitFromObj(tflite.Model.GetRootAs(network))
    normalise = table(
        metadata.ProcessUnitT,
        optionsType=metadata.ProcessUnitOptions.NormalizationOptions,
        options=table(metadata.NormalizationOptionsT, mean=[mean], std=[scale]),
    )
    graph = table(
        metadata.SubGraphMetadataT,
        inputTensorMetadata=[table(metadata.TensorMetadataT, processUnits=[normalise])],
        outputTensorMetadata=[metadata.TensorMetadataT() for _ in model.subgraphs[0].outputs],
    )
    description = packed(table(metadata.ModelMetadataT, subgraphMetadata=[graph]), b"M001")
    entry = table(tflite.MetadataT, name="TFLITE_METADATA", buffer=len(model.buffers))
    model.buffers.append(table(tflite.BufferT, data=np.frombuffer(description, np.uint8)))
    model.metadata = [*(model.metadata or []), entry]
    return packed(model, b"TFL3")


def assemble(archive_path, model_path):
    with tarfile.open(archive_path) as archive, zipfile.ZipFile(model_path, "w") as model:
        for name, (source, mean, scale) in NETWORKS.items():
            network = archive.extractfile(f"package/{source}").read()
            model.writestr(name, with_normalisation(network, mean, scale))


if __name__ == "__main__":
    assemble(*sys.argv[1:])
