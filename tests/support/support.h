// What many tests need: scratch folders, made-up data, small projects, and checks of error messages.
#pragma once

#include <QTemporaryDir>
#include <QTest>

#include "core/train/checkpoint.h"
#include "tests/support/registry.h"

/// Fails with the text of `fault`, unless that is empty.
#define VERIFY_SOUND(fault)                     \
    do {                                        \
        const std::string& found = (fault);     \
        QVERIFY2(found.empty(), found.c_str()); \
    } while (false)

/// Fails unless `expression` throws an Error whose text holds each of the other arguments.
#define VERIFY_ERROR(expression, ...) \
    VERIFY_SOUND(espalier::test::lacks(espalier::test::errorOf([&] { (void)(expression); }), {__VA_ARGS__}))

namespace espalier::test {

/// "no error" if there is none.
std::string errorOf(const std::function<void()>& work);
/// Says which of `parts` is not in `text`; empty if all are.
std::string lacks(const std::string& text, const std::vector<std::string>& parts);

class Scratch {
public:
    Path operator/(const std::string& name) const { return Path(folder_.path().toStdString()) / name; }
    Path write(const std::string& name, std::string_view bytes) const;

private:
    QTemporaryDir folder_;
};

std::string bytesOf(const Path& path);
std::string gzipped(std::string_view bytes);
std::string replaced(std::string text, std::string_view from, std::string_view to);

/// Plants sorted by species, with the columns height, width, soil and species. Some cells are missing.
std::string plantsCsv(int rows = 120);
/// Writes pictures of 8×8 in which one of three rows is bright, as a training pair and a test pair.
Path writeStripes(const Scratch& scratch, int count = 90);
std::string idxBytes(const Shape& shape, std::string_view values);

/// A project from its parts as JSON. `layers` follow an input named x.
Project projectOf(const std::string& data, const std::string& layers, const std::string& training = "{}");
/// For samples of one shape, with three classes.
Schema schemaFor(const Shape& sample);

Score scoreOnTestSet(const Checkpoint& checkpoint, const Device& device);

}  // namespace espalier::test
