//! One issue from its label to its merge: the generated workflow under act, against a real Gitea.

mod slow {
    use serde_json::{Value, json};

    use crate::kit::*;
    use crate::real::act::{act, write_workflows};
    use crate::real::gitea::{SHOP, move_to_gitea, only_pull};
    use crate::real::gitea_server::Gitea;
    use crate::real::sh;

    struct Story {
        world: World,
        gitea: Gitea,
    }

    impl Story {
        /// Gitea's own objects make up the event.
        fn happen(&self, name: &str, mut event: Value) -> Run {
            event["repository"] = self.gitea.get(SHOP);
            event["sender"] = self.gitea.get("/user");
            act(&self.world, name, &event).exits(0)
        }

        fn post(&self, route: &str, body: Value) -> Value {
            serde_json::from_str(&self.gitea.post(&format!("{SHOP}{route}"), body)).unwrap()
        }

        fn comment(&self, number: u64, words: &str) {
            let comment = self.post(&format!("/issues/{number}/comments"), json!({"body": words}));
            let issue = self.gitea.get(&format!("{SHOP}/issues/{number}"));
            self.happen("issue_comment", json!({"action": "created", "issue": issue, "comment": comment}));
        }

        fn comments(&self, number: u64) -> String {
            let all = self.gitea.get(&format!("{SHOP}/issues/{number}/comments"));
            all.as_array().unwrap().iter().map(|comment| self.gitea.render(comment["body"].as_str().unwrap())).collect()
        }

        fn git(&self, args: &[&str]) -> String {
            let header = format!("http.extraHeader=Authorization: Bearer {}", self.gitea.token);
            self.world.repo.git(&[&["-c", &header], args].concat())
        }

        fn last_request(&self) -> String {
            self.world.model.steps().last().unwrap()["messages"].to_string()
        }

        /// Holds the pull request's page against git. Gives the page and the branch's tip.
        #[track_caller]
        fn true_page(&self) -> (String, String) {
            self.git(&["fetch", "origin"]);
            let pull = only_pull(&self.gitea);
            let branch = format!("origin/{}", pull["head"]["ref"].as_str().unwrap());
            let tip = self.world.repo.sha(&branch);
            let page = self.gitea.render(pull["body"].as_str().unwrap());
            let files = self.git(&["diff", "--name-only", &format!("origin/trunk...{branch}")]);
            assert_mentions(
                &page,
                &[
                    "✅",
                    &format!("pass on <code>{:.12}", tip),
                    "test_diwali_total",
                    &format!("{} file", files.lines().count()),
                ],
            );
            assert_mentions(&page, &files.lines().collect::<Vec<_>>());
            assert_eq!(page.matches("Verified</h3>").count(), 1, "{page}");
            assert_omits(&(page.clone() + &self.comments(1) + &self.comments(2)), &["Working on it", "carryover"]);
            (page, tip)
        }
    }

    #[test]
    #[ignore = "needs act, gitea and curl"]
    fn label_question_answer_review_conflict_and_merge() {
        let template = "## Why\n\n## Checklist\n\n- [ ] Tried in the shop\n";
        let world = World::shop_with(&[(".github/pull_request_template.md", template)]);
        write_workflows(&world, env!("CARGO_BIN_EXE_agent"));
        world.repo.commit_all("Add the workflows");
        let (world, gitea) = move_to_gitea(world);
        let story = Story { world, gitea };
        let Story { world, gitea } = &story;

        story.post("/issues", json!({"title": "Festival orders cost too much", "body": "I was promised more off."}));
        let log = world.put_outside("till.log", "ERROR charged 95000\n");
        let upload = format!("{}{SHOP}/issues/1/assets", gitea.api_url());
        sh(
            world,
            &format!(
                "curl --fail --noproxy '*' -H 'Authorization: Bearer {}' -F attachment=@{log} {upload}",
                gitea.token
            ),
        );
        world.model.script([ask("A tenth or a fifth?")]);
        let issue = gitea.get(&format!("{SHOP}/issues/1"));
        story.happen("issues", json!({"action": "labeled", "label": {"name": "agent"}, "issue": issue}));
        assert_mentions(&story.last_request(), &["Issue #1", "promised more off", "ERROR charged 95000"]);
        assert_mentions(&story.comments(1), &["A tenth or a fifth?"]);
        assert_eq!(gitea.get(&format!("{SHOP}/pulls")), json!([]));

        let words = "<commit>Raise the Diwali rate</commit>\n<pull_request>\n## Why\nThe rate was half.\n</pull_request>\n\
                     <reply>Orders get a tenth off.</reply>";
        world.model.script([fix(), say(words)]);
        story.comment(1, "/agent A tenth.");
        assert_mentions(&story.last_request(), &["A tenth or a fifth?", "/agent A tenth."]);
        assert_mentions(&story.comments(1), &["A tenth or a fifth?", "Orders get a tenth off.", "/pulls/2"]);
        let (page, first) = story.true_page();
        assert_mentions(&page, &["Why</h2>", "The rate was half.", "type=\"checkbox\""]);

        let inline = json!([{"path": CALCULATOR, "new_position": 3, "body": "Note why."}]);
        let review = story
            .post("/pulls/2/reviews", json!({"event": "COMMENT", "body": "/agent One thing.", "comments": inline}));
        world
            .model
            .script([write("NOTES.md", "The leaflet says a tenth.\n"), say("<commit>Note the rate's source</commit>")]);
        story.happen(
            "pull_request_review",
            json!({"action": "submitted", "pull_request": only_pull(gitea), "review": review}),
        );
        assert_mentions(
            &story.last_request(),
            &["One thing.", "Note why.", "promised more off", "ERROR charged 95000"],
        );
        let (page, second) = story.true_page();
        assert_mentions(&page, &["The rate was half.", "Note the rate"]);
        assert_eq!(world.repo.sha(&format!("{second}^")), first);

        let theirs = shop_file(CALCULATOR).replace("0.05", "0.05  # set by marketing");
        world.put(CALCULATOR, &theirs);
        story.git(&["commit", "-m", "Say who sets the rate", CALCULATOR]);
        story.git(&["push", "origin", "trunk"]);
        let is_mergeable =
            |wanted: bool| eventually(|| (only_pull(gitea)["mergeable"] == wanted).then_some(())).is_some();
        assert!(is_mergeable(false));
        story.true_page();

        world.model.script([
            read(CALCULATOR),
            write(CALCULATOR, &theirs.replace("0.05", "0.10")),
            say("<commit>Merge trunk</commit>"),
        ]);
        story.comment(2, "/agent Resolve the conflict.");
        assert_mentions(&story.last_request(), &["<<<<<<<"]);
        let (_, third) = story.true_page();
        assert_eq!(
            story.git(&["log", "-1", "--format=%P", &third]).trim(),
            format!("{second} {}", world.repo.sha("trunk"))
        );

        assert!(is_mergeable(true));
        gitea.merge(&format!("{SHOP}/pulls/2"));
        story.git(&["pull", "--ff-only", "origin", "trunk"]);
        sh(world, TEST);
        let is_closed = || (gitea.get(&format!("{SHOP}/issues/1"))["state"] == "closed").then_some(());
        eventually(is_closed).expect("the issue stays open");
    }
}
