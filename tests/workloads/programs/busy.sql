CREATE TABLE numbers AS
WITH RECURSIVE counter(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM counter WHERE n < 150000)
SELECT n, printf('%x', n * 2654435761 % 1000003) AS word FROM counter;
CREATE INDEX by_word ON numbers(word);
CREATE TABLE pairs AS
SELECT count(*) FROM numbers AS a JOIN numbers AS b USING (word) WHERE a.word LIKE '%1%';
