from stepwell.runbook.reader import read


def test_a_scratch_folder_is_no_example_but_a_blank_in_it_is():
    page = "```sh\ntouch /tmp/build-of-app/run-200/made /tmp/YOUR_NAME/made /srv/name-of-app/made\n```\n"
    assert read(page).procedures[0].steps[0].values == ("YOUR_NAME", "name-of-app")
